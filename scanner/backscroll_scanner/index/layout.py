"""The sizes of signatures and their segments. Unlike the code that uses them, it needs no numpy."""

# For each width of window, in bytes: 2 to this power is the number of bits that it is hashed to.
HASH_BITS = {3: 13, 4: 13, 6: 15}
BITS = sum(1 << bits for bits in HASH_BITS.values())
SIGNATURE_BYTES = BITS // 8
SEGMENT_SLOTS = 1024
SEGMENT_BYTES = SEGMENT_SLOTS * SIGNATURE_BYTES
