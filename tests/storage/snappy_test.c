/* The Snappy decoder is not instrumented, so its buffers lie against pages that fault. On damaged streams it must give
 * the verdict and the bytes of the reference library. */
#include "storage/parquet/codecs.h"

#include "core/order.h"

#include <criterion/criterion.h>
#include <snappy-c.h>
#include <sys/mman.h>

enum { ROOM_BYTES = 64 << 10, MOST_TEXT_BYTES = 5000, TEXT_COUNT = 1500, CHANGES_PER_TEXT = 64 };

static uint64_t draw_count;

static size_t below(size_t limit) { return wn_hash_integer((int64_t)++draw_count) / 256 % limit; }

static char *map_between_guards(void) {
    char *mapping = mmap(NULL, (size_t)3 * ROOM_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert(mapping != MAP_FAILED && mprotect(mapping + ROOM_BYTES, ROOM_BYTES, PROT_READ | PROT_WRITE) == 0);
    return mapping + ROOM_BYTES;
}

static char *against_a_guard(char *room, size_t size_bytes) { return below(2) ? room : room + ROOM_BYTES - size_bytes; }

/* Bytes near 0xFF are the tags with the longest lengths and offsets, and the largest of those. */
static void damage(char *stream, size_t size_bytes) {
    const size_t place = below(size_bytes);
    stream[place] = (char)(below(3) ? below(256) : 0xFC + below(4));
    if (below(8) == 0) memset(stream + place + 1, 0xFF, WN_MIN(size_bytes - place - 1, 4));
}

Test(snappy, agrees_with_the_reference_on_damaged_streams) {
    static char text[MOST_TEXT_BYTES], whole[2 * MOST_TEXT_BYTES], expected[MOST_TEXT_BYTES];
    char *in_room = map_between_guards();
    char *out_room = map_between_guards();
    size_t verdicts[2] = {0};
    for (int number = 0; number < TEXT_COUNT; number++) {
        const size_t text_bytes = 1 + below(number % 8 ? 120 : MOST_TEXT_BYTES);
        const size_t period = 1 + below(20);
        for (size_t i = 0; i < text_bytes; i++) text[i] = i >= period && below(8) ? text[i - period] : (char)below(99);
        size_t whole_bytes = sizeof whole;
        cr_assert_eq(snappy_compress(text, text_bytes, whole, &whole_bytes), SNAPPY_OK);
        for (int change = 0; change < CHANGES_PER_TEXT; change++) {
            const size_t in_bytes = below(4) ? whole_bytes : 1 + below(whole_bytes + 5);
            char *in = memcpy(against_a_guard(in_room, in_bytes), whole, in_bytes);
            for (size_t count = below(3); count > 0; count--) damage(in, in_bytes);
            size_t written = text_bytes;
            const bool is_valid =
                snappy_uncompress(in, in_bytes, expected, &written) == SNAPPY_OK && written == text_bytes;
            char *out = against_a_guard(out_room, text_bytes);
            if (wn_parquet_codecs[WN_CODEC_SNAPPY].decompress((wn_text){in, in_bytes}, out, text_bytes) != is_valid ||
                (is_valid && memcmp(out, expected, text_bytes) != 0))
                cr_assert_fail("change %d of text %d", change, number);
            verdicts[is_valid]++;
        }
    }
    cr_assert(verdicts[false] > TEXT_COUNT && verdicts[true] > TEXT_COUNT);
}
