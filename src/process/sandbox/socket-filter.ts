// A command that shares the host's network also shares its abstract Unix sockets, on which X11 and D-Bus may listen.
// Such sockets have no file to hide, so a seccomp program lets such a command open internet sockets only.
// No namespace closes the kernel's keyring, which can hold logins, or a virtual machine's socket to its host.

/** The kernel's name for each architecture, and its numbers for the system calls that are filtered. */
const ARCHITECTURES: Partial<Record<NodeJS.Architecture, Calls>> = {
  x64: { id: 0xc000003e, socket: 41, socketpair: 53, keyring: [248, 249, 250] },
  arm64: { id: 0xc00000b7, socket: 198, socketpair: 199, keyring: [217, 218, 219] },
};
/** io_uring can open a socket without the `socket` system call. */
const IO_URING_SETUP = 425;
/** From here on, x64 numbers the calls of its 32-bit variant. */
const FIRST_X32_CALL = 0x40000000;
/** IPv4, IPv6, and netlink, by which the C library lists addresses. */
const INTERNET_DOMAINS = [2, 10, 16];
const UNIX_DOMAIN = 1;

const OPCODES = { load: 0x20, ifEqual: 0x15, ifAtLeast: 0x35, ifAnyBit: 0x45, return: 0x06 };
const OFFSETS = { call: 0, architecture: 4, firstArgument: 16, secondArgument: 24 };
const ALLOW = 0x7fff0000;
const FAIL_WITH_EPERM = 0x00050001;
/** Set in the two types that make a datagram socket, which can send to any address even if it is one of a pair. */
const DATAGRAM_BIT = 2;

interface Calls {
  id: number;
  socket: number;
  socketpair: number;
  keyring: number[];
}

type Label = 'pair' | 'deny' | 'allow';

interface Instruction {
  label?: Label;
  opcode: keyof typeof OPCODES;
  value: number;
  /** Where to go on from a test. The default is the next instruction. */
  ifTrue?: Label;
  ifFalse?: Label;
}

/** The program as `bwrap --seccomp` reads it. Undefined on an architecture whose calls are not known here. */
export function commandFilter(sharesNetwork: boolean): Buffer | undefined {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) return undefined;
  const domains = sharesNetwork ? INTERNET_DOMAINS : [UNIX_DOMAIN, ...INTERNET_DOMAINS];
  return assemble([
    { opcode: 'load', value: OFFSETS.architecture },
    { opcode: 'ifEqual', value: architecture.id, ifFalse: 'deny' },
    { opcode: 'load', value: OFFSETS.call },
    { opcode: 'ifAtLeast', value: FIRST_X32_CALL, ifTrue: 'deny' },
    { opcode: 'ifEqual', value: IO_URING_SETUP, ifTrue: 'deny' },
    ...architecture.keyring.map((value): Instruction => ({ opcode: 'ifEqual', value, ifTrue: 'deny' })),
    { opcode: 'ifEqual', value: architecture.socketpair, ifTrue: sharesNetwork ? 'pair' : 'allow' },
    { opcode: 'ifEqual', value: architecture.socket, ifFalse: 'allow' },
    { opcode: 'load', value: OFFSETS.firstArgument },
    ...domains.map((value): Instruction => ({ opcode: 'ifEqual', value, ifTrue: 'allow' })),
    { opcode: 'return', value: FAIL_WITH_EPERM },
    { label: 'pair', opcode: 'load', value: OFFSETS.secondArgument },
    { opcode: 'ifAnyBit', value: DATAGRAM_BIT, ifFalse: 'allow' },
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
