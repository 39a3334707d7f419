"""How much is read. Input past a limit costs that line or file, and `doctor` names it."""

MIB = 1 << 20

LINE_BYTES = 128 * MIB
LINE_TOO_LONG = f"longer than the limit of {LINE_BYTES // MIB} MiB"
SCRAPS_IN_A_ROW = 100_000  # lines too short to be records, such as blank ones
DOCUMENT_BYTES = 256 * MIB  # a file that is parsed whole
NESTING = 500  # always read; what is deeper may be refused
UNPACKED_BYTES = 64 << 30
UNPACKED_RATIO = 1000  # real histories pack about tenfold
UNPACKED_WINDOW_BYTES = 128 * MIB
TEXT_CHARACTERS = MIB  # of a longer text, head and tail are kept
TITLE_CHARACTERS = 200
PROBLEMS_PER_THREAD = 20  # more are counted, but not listed
