/**
 * Abstract Unix sockets, such as the X display's, belong to the network rather than the file system. A command
 * that shares our network needs one of these two guards.
 */

/**
 * Perl that enters a Landlock domain (Linux 6.12) and starts its arguments. In it, sockets made outside are
 * out of reach and the command's own still work. System calls 444 and 446 are the same on every processor.
 */
export const LANDLOCK_SCRIPT = [
  'my $scope = pack("QQQ", 0, 0, 1);',
  "my $rules = syscall(444, $scope, 24, 0);",
  '$rules >= 0 && syscall(446, $rules, 0) == 0 or die "Landlock: $!\\n";',
  'exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\\n";',
].join(" ");

const PROCESSORS = {
  x86_64: { audit: 0xc000003e, socket: 41, socketpair: 53 },
  aarch64: { audit: 0xc00000b7, socket: 198, socketpair: 199 },
};
const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];
const [CALL, PROCESSOR, FIRST_ARGUMENT, SECOND_ARGUMENT] = [0, 4, 16, 24];
const [ALLOW, DENY_WITH_EPERM] = [0x7fff0000, 0x50001];
const [AF_UNIX, SOCK_STREAM, SOCK_SEQPACKET, IO_URING_SETUP, X32_CALLS] = [1, 1, 5, 425, 0x40000000];

type Target = "next" | "allow" | "deny" | "pair";

/** For older kernels: a seccomp filter under which no Unix socket can be made, other than a connected pair. */
export function unixSocketFilter(processor: keyof typeof PROCESSORS): Uint8Array {
  const { audit, socket, socketpair } = PROCESSORS[processor];
  const program: [code: number, value: number, yes?: Target, no?: Target][] = [
    [LOAD, PROCESSOR],
    [IF_EQUAL, audit, "next", "deny"],
    [LOAD, CALL],
    [IF_AT_LEAST, X32_CALLS, "deny", "next"],
    [IF_EQUAL, IO_URING_SETUP, "deny", "next"],
    [IF_EQUAL, socketpair, "pair", "next"],
    [IF_EQUAL, socket, "next", "allow"],
    [LOAD, FIRST_ARGUMENT],
    [IF_EQUAL, AF_UNIX, "deny", "allow"],
    // A pair of datagram sockets could still send to any address.
    [LOAD, SECOND_ARGUMENT],
    [AND, 0xf],
    [IF_EQUAL, SOCK_STREAM, "allow", "next"],
    [IF_EQUAL, SOCK_SEQPACKET, "allow", "deny"],
    [RETURN, ALLOW],
    [RETURN, DENY_WITH_EPERM],
  ];
  const pair = program.findIndex(([code, value]) => code === LOAD && value === SECOND_ARGUMENT);
  const bytes = new DataView(new ArrayBuffer(program.length * 8));
  program.forEach(([code, value, yes = "next", no = "next"], i) => {
    const at = { next: i + 1, pair, allow: program.length - 2, deny: program.length - 1 };
    bytes.setUint16(i * 8, code, true);
    bytes.setUint8(i * 8 + 2, at[yes] - i - 1);
    bytes.setUint8(i * 8 + 3, at[no] - i - 1);
    bytes.setUint32(i * 8 + 4, value, true);
  });
  return new Uint8Array(bytes.buffer);
}
