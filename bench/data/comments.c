/* Expands the sentence grammar of the TPC-H specification's clause 4.2.2.
 * The specification lists the words; their weights are the frequencies seen in the reference generator's output. */
#include "bench/data/comments.h"

#include "bench/support/parallel.h"
#include "bench/support/random.h"

#include <string.h>

typedef enum {
    SENTENCE,
    NOUN_PHRASE,
    VERB_PHRASE,
    NOUN,
    VERB,
    ADJECTIVE,
    ADVERB,
    PREPOSITION,
    AUXILIARY,
    TERMINATOR,
    SYMBOL_COUNT
} symbol;

enum { MAX_TIERS = 6, MAX_TOTAL_WEIGHT = 512, MAX_SENTENCE_BYTES = 512, PIECE_BYTES = 1 << 20, COMMENT_STREAM = 200 };

/* Alternatives that are equally likely, separated by '|'. In them, a digit stands for the symbol of that number. */
typedef struct {
    uint32_t weight;
    const char *alternatives;
} tier;

#define NP "1"
#define VP "2"
#define N "3"
#define V "4"
#define ADJ "5"
#define ADV "6"
#define PP "7 the 1"
#define AUX "8"
#define END "9"

static const tier grammar[SYMBOL_COUNT][MAX_TIERS] = {
    [SENTENCE] = {{3, NP " " VP END},
                  {3, NP " " VP " " PP END},
                  {3, NP " " VP " " NP END},
                  {1, NP " " PP " " VP " " NP END},
                  {1, NP " " PP " " VP " " PP END}},
    [NOUN_PHRASE] = {{1, N}, {2, ADJ " " N}, {1, ADJ ", " ADJ " " N}, {5, ADV " " ADJ " " N}},
    [VERB_PHRASE] = {{30, V}, {1, AUX " " V}, {40, V " " ADV}, {1, AUX " " V " " ADV}},
    [NOUN] =
        {{40, "accounts|deposits|packages|requests"},
         {20, "foxes|ideas|instructions|pinto beans|theodolites"},
         {10, "asymptotes|dependencies|excuses|platelets"},
         {5, "courts|dolphins"},
         {1,
          "attainments|braids|decoys|depths|dinos|dugouts|epitaphs|escapades|forges|frays|frets|gifts|grouches|hockey "
          "players|multipliers|notornis|orbits|pains|patterns|pearls|realms|sauternes|sentiments|sheaves|somas|"
          "Tiresias|tithes|warhorses|warthogs|waters"}},
    [VERB] = {{20, "are|cajole|haggle|sleep|wake"},
              {10, "boost|nag|use"},
              {5, "affix|detect|integrate"},
              {1, "believe|breach|dazzle|doubt|doze|eat|engage|grow|hang|hinder|impress|kindle|lose|maintain|mold|nod|"
                  "play|poach|print|promise|run|serve|snooze|solve|sublate|thrash|unwind|was|x-ray"}},
    [ADJECTIVE] = {{50, "regular"},
                   {40, "final|ironic"},
                   {30, "even"},
                   {20, "bold|express|pending|special|unusual"},
                   {10, "silent"},
                   {1, "blithe|brave|busy|careful|close|daring|dogged|enticing|fluffy|furious|idle|permanent|quick|"
                       "quiet|ruthless|slow|sly|stealthy|thin"}},
    [ADVERB] = {{50, "carefully|furiously|slyly"},
                {40, "blithely"},
                {30, "quickly"},
                {20, "fluffily"},
                {1, "always|boldly|bravely|busily|closely|daringly|doggedly|enticingly|evenly|finally|idly|ironically|"
                    "never|permanently|quietly|regularly|ruthlessly|silently|slowly|sometimes|stealthily|thinly"}},
    [PREPOSITION] = {{50, "about|above|according to|across|after"},
                     {40, "against|along"},
                     {30, "alongside of|among"},
                     {20, "around"},
                     {10, "at"},
                     {1, "atop|before|behind|beneath|beside|besides|between|beyond|by|despite|during|except|for|from|"
                         "in place of|inside|instead "
                         "of|into|near|of|on|outside|over|past|since|through|throughout|to|toward|under|until|up|upon|"
                         "with|within|without"}},
    [AUXILIARY] = {{1, "can|could|could have to|do|may|might|must|must have to|need to|ought to|shall|shall have "
                       "to|should|should have to|try to|will|will have to|would"}},
    [TERMINATOR] = {{50, "."}, {1, ";|:|?|!|--"}},
};

/* Each alternative of a symbol, repeated as often as its weight, so that one draw picks one. */
typedef struct {
    const char *alternatives[MAX_TOTAL_WEIGHT];
    uint32_t count;
} lottery;

static void lottery_add(lottery *choices, tier added) {
    for (const char *next = added.alternatives; next;) {
        for (uint32_t copy = 0; copy < added.weight; copy++) choices->alternatives[choices->count++] = next;
        next = strchr(next, '|');
        if (next) next++;
    }
}

/* The grammar has no cycles, so this nests three deep at most. */
static char *expand(const lottery lotteries[SYMBOL_COUNT], symbol expanded, bench_random *random, char *out) {
    const lottery *choices = &lotteries[expanded];
    const char *next = choices->alternatives[bench_random_below(random, choices->count)];
    for (; *next && *next != '|'; next++) {
        if (*next >= '0' && *next <= '9') out = expand(lotteries, (symbol)(*next - '0'), random, out);
        else *out++ = *next;
    }
    return out;
}

static winnow_status build_sentences(const void *lotteries, uint64_t number, buffer *piece, buffer *scratch,
                                     winnow_error *err) {
    (void)scratch, (void)err;
    bench_random random = bench_random_stream(COMMENT_STREAM, number);
    char *out = buffer_extend(piece, PIECE_BYTES + MAX_SENTENCE_BYTES);
    while (out < piece->data + PIECE_BYTES) {
        out = expand(lotteries, SENTENCE, &random, out);
        *out++ = ' ';
    }
    buffer_truncate(piece, (size_t)(out - piece->data));
    return WINNOW_OK;
}

winnow_status bench_comments_generate(uint64_t megabytes, uint32_t threads, buffer *text, winnow_error *err) {
    lottery lotteries[SYMBOL_COUNT] = {0};
    for (size_t each = 0; each < SYMBOL_COUNT; each++)
        for (size_t rank = 0; rank < MAX_TIERS; rank++) lottery_add(&lotteries[each], grammar[each][rank]);
    return bench_pieces_join((bench_pieces){megabytes, build_sentences, lotteries, "Generating", "comments"}, threads,
                             text, err);
}
