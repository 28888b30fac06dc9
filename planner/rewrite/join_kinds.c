/* How each kind of join treats its inputs. */
#include "planner/rewrite/plans.h"

static const struct {
    wn_join_side sides[2];
    wn_join_kind mirror;
} join_kinds[] = {
    /* Each side: visible, padded, keeps unmatched rows. */
    [WN_JOIN_INNER] = {{{true, false, false}, {true, false, false}}, WN_JOIN_INNER},
    [WN_JOIN_LEFT] = {{{true, false, true}, {true, true, false}}, WN_JOIN_RIGHT},
    [WN_JOIN_SINGLE] = {{{true, false, true}, {true, true, false}}, WN_JOIN_SINGLE},
    [WN_JOIN_SEMI] = {{{true, false, false}, {false, false, false}}, WN_JOIN_RIGHT_SEMI},
    [WN_JOIN_ANTI] = {{{true, false, true}, {false, false, false}}, WN_JOIN_RIGHT_ANTI},
    [WN_JOIN_MARK] = {{{true, false, true}, {false, false, false}}, WN_JOIN_MARK},
    [WN_JOIN_RIGHT] = {{{true, true, false}, {true, false, true}}, WN_JOIN_LEFT},
    [WN_JOIN_RIGHT_SEMI] = {{{false, false, false}, {true, false, false}}, WN_JOIN_SEMI},
    [WN_JOIN_RIGHT_ANTI] = {{{false, false, false}, {true, false, true}}, WN_JOIN_ANTI},
    [WN_JOIN_FULL] = {{{true, true, true}, {true, true, true}}, WN_JOIN_FULL},
};

wn_join_side wn_join_side_of(wn_join_kind kind, uint32_t input) { return join_kinds[kind].sides[input]; }

bool wn_join_passes_filters(wn_join_kind kind, uint32_t input) {
    const wn_join_side side = wn_join_side_of(kind, input);
    return side.is_visible && !side.is_padded;
}

wn_join_kind wn_join_mirror(wn_join_kind kind) { return join_kinds[kind].mirror; }

void wn_join_face_left(wn_plan *join) {
    if (join->as.join.kind != WN_JOIN_RIGHT) return;
    wn_plan *left = wn_left(join);
    join->inputs.items[0] = wn_right(join);
    join->inputs.items[1] = left;
    join->as.join.kind = WN_JOIN_LEFT;
}
