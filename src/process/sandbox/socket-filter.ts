// No namespace closes the kernel's keyring, which can hold logins, or a virtual machine's socket to its host. So a
// seccomp program denies a confined command the keyring, and the kinds of socket that its own network does not contain.

/** The kernel's name for each architecture, and its numbers for the system calls that are filtered. */
const ARCHITECTURES: Partial<Record<NodeJS.Architecture, Calls>> = {
  x64: { id: 0xc000003e, socket: 41, keyring: [248, 249, 250] },
  arm64: { id: 0xc00000b7, socket: 198, keyring: [217, 218, 219] },
};
/** io_uring can open a socket without the `socket` system call. */
const IO_URING_SETUP = 425;
/** From here on, x64 numbers the calls of its 32-bit variant. */
const FIRST_X32_CALL = 0x40000000;
/** Unix, IPv4, IPv6, and netlink, by which the C library lists addresses. */
const ALLOWED_DOMAINS = [1, 2, 10, 16];

const OPCODES = { load: 0x20, ifEqual: 0x15, ifAtLeast: 0x35, return: 0x06 };
const OFFSETS = { call: 0, architecture: 4, firstArgument: 16 };
const ALLOW = 0x7fff0000;
const FAIL_WITH_EPERM = 0x00050001;

interface Calls {
  id: number;
  socket: number;
  keyring: number[];
}

type Label = 'deny' | 'allow';

interface Instruction {
  label?: Label;
  opcode: keyof typeof OPCODES;
  value: number;
  /** Where to go on from a test. The default is the next instruction. */
  ifTrue?: Label;
  ifFalse?: Label;
}

/** The program as `bwrap --seccomp` reads it. Undefined on an architecture whose calls are not known here. */
export function commandFilter(): Buffer | undefined {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) return undefined;
  return assemble([
    { opcode: 'load', value: OFFSETS.architecture },
    { opcode: 'ifEqual', value: architecture.id, ifFalse: 'deny' },
    { opcode: 'load', value: OFFSETS.call },
    { opcode: 'ifAtLeast', value: FIRST_X32_CALL, ifTrue: 'deny' },
    { opcode: 'ifEqual', value: IO_URING_SETUP, ifTrue: 'deny' },
    ...architecture.keyring.map((value): Instruction => ({ opcode: 'ifEqual', value, ifTrue: 'deny' })),
    { opcode: 'ifEqual', value: architecture.socket, ifFalse: 'allow' },
    { opcode: 'load', value: OFFSETS.firstArgument },
    ...ALLOWED_DOMAINS.map((value): Instruction => ({ opcode: 'ifEqual', value, ifTrue: 'allow' })),
    { label: 'deny', opcode: 'return', value: FAIL_WITH_EPERM },
    { label: 'allow', opcode: 'return', value: ALLOW },
  ]);
}

function assemble(program: Instruction[]): Buffer {
  return Buffer.concat(
    program.map(({ opcode, value, ifTrue, ifFalse }, index) => {
      const skipsTo = (target?: Label): number =>
        target ? program.findIndex(({ label }) => label === target) - index - 1 : 0;
      const bytes = Buffer.of(OPCODES[opcode], 0, skipsTo(ifTrue), skipsTo(ifFalse), 0, 0, 0, 0);
      bytes.writeUInt32LE(value, 4);
      return bytes;
    }),
  );
}
