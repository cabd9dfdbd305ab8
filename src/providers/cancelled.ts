import { HubError } from '../common/errors.js';

export function cancelled(): HubError {
  return new HubError('cancelled', 'The call was cancelled.', 'Ask again if the answer is still wanted.');
}
