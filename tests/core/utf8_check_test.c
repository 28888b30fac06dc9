/* Plain text is passed over in blocks, so each kind of character is tried at every offset. */
#include "core/utf8_check.h"

#include <criterion/criterion.h>

Test(utf8_check, finds_a_fault_at_any_offset) {
    char text[400];
    winnow_error err;
    for (int32_t offset = 0; offset < (int32_t)sizeof text - 1; offset++) {
        memset(text, 'a', sizeof text);
        memcpy(text + offset, (char[]){'\xC3', '\xA9'}, 2);
        cr_assert_eq(wn_utf8_check((wn_text){text, sizeof text}, &err), WINNOW_OK);
        for (const char *fault = (const char[]){'\xC3', '\x80', '\0'}, *end = fault + 3; fault < end; fault++) {
            memcpy(text + offset, (char[]){*fault, 'a'}, 2);
            cr_assert_neq(wn_utf8_check((wn_text){text, sizeof text}, &err), WINNOW_OK);
            cr_assert_eq(err.position, offset);
        }
    }
}
