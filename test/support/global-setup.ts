export { prepare as setup } from '../../scripts/support/prepare.js';
