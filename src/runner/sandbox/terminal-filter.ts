// A process that keeps the terminal can type into it, and the user's shell would run that once the agent has left.

const [TIOCSTI, TIOCLINUX] = [0x5412, 0x541c];
/** The number of ioctl on x86-64, x32, arm64 and the 32-bit systems. One process can use several of them. */
const IOCTL = [16, 0x40000202, 29, 54];
const [CALL_NUMBER, SECOND_ARGUMENT] = [0, 24];
const [ALLOW, EPERM] = [0x7fff0000, 0x00050001];

type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, operand: number];

const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const answer = (action: number): Instruction => [0x06, 0, 0, action];
const allowUnlessAmong = (values: number[]): Instruction[] => [
  ...values.map((value, index): Instruction => [0x15, values.length - index, 0, value]),
  answer(ALLOW),
];

/** A seccomp program, for little-endian machines, that refuses those two requests and nothing else. */
export function terminalFilter(): Buffer {
  const program = [
    load(CALL_NUMBER),
    ...allowUnlessAmong(IOCTL),
    load(SECOND_ARGUMENT),
    ...allowUnlessAmong([TIOCSTI, TIOCLINUX]),
    answer(EPERM),
  ];
  const words = program.flatMap(([code, ifTrue, ifFalse, operand]) => [
    code | (ifTrue << 16) | (ifFalse << 24),
    operand,
  ]);
  return Buffer.from(Uint32Array.from(words).buffer);
}
