/* `seeded TARGET ROUNDS FILE...` runs a fuzz target without libFuzzer. It runs each file and then
 * that many seeded mutations of it, and prints how many inputs that was. */
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "targets.h"

static size_t below(uint64_t *state, size_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % limit;
}

static void mutate(uint64_t *state, struct buffer *input)
{
    static const char telling[] = "\0\xff\x7f\x80\n\"\\/{[,:09";
    size_t at = below(state, input->size), from = below(state, input->size);
    size_t room = input->size - (at > from ? at : from),
           length = 1 + below(state, room < 32 ? room : 32);
    switch (below(state, 8)) {
    case 0:
        input->size = at + 1;
        break;
    case 1:
    case 2:
        memmove(input->data + at, input->data + from, length);
        break;
    case 3:
    case 4:
        input->data[at] = telling[below(state, sizeof(telling) - 1)];
        break;
    default:
        input->data[at] = (char)(input->data[at] ^ 1 << below(state, 8));
    }
}

int main(int argc, char **argv)
{
    const struct fuzz_target *target = fuzz_find(argv[1]);
    long rounds = strtol(argv[2], NULL, 10), count = 0;
    uint64_t state = 1;
    for (int i = 3; i < argc; i++) {
        auto_error struct error err = { 0 };
        auto_buffer struct buffer seed = { 0 }, input = { 0 };
        if (file_read(argv[i], 1 << 24, &seed, &err) < 0 || seed.size == 0)
            return 1;
        for (long round = 0; round <= rounds; round++, count++) {
            input.size = 0;
            buffer_add(&input, seed.data, seed.size);
            for (size_t changes = round ? 1 + below(&state, 4) : 0; changes > 0; changes--)
                mutate(&state, &input);
            fuzz_run(target, input.data, input.size);
        }
    }
    printf("%ld\n", count);
    return 0;
}
