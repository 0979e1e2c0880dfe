/* Skip-gram's whole step for one window, on top of primitives_body.h, which includes this.
 *
 * Up to six inputs go together. Their number is a constant in each copy of the code, so a slice of
 * every input and of its gradient stays in registers while the outputs stream past, and an output
 * is read and written once. Scores are packed output by output, so the sigmoid wastes no lanes.
 *
 * If a row is no whole number of vectors, its first slice is the odd one. That overlaps the second,
 * and a factor of zero takes the overlap out: masked loads and stores are slow on AMD.
 */
enum { GROUP = 6, SUMS = 2 * GROUP };

INLINE vec ones_in_first(int count) {
    static const float ones[32] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    return v_load(ones + 16 - count);
}

/* ---- scores ---- */

/* The shorter side of the tile is held in registers. `odd` is 0, or the floats in an odd slice. */
INLINE void score_slice(vec *sums, float *const *inputs, int rows, float *const *outputs,
                        int columns, ptrdiff_t at, int odd, int width) {
    const int holds_inputs = rows <= columns;
    const int few = holds_inputs ? rows : columns, many = rows + columns - few;
    vec held[TILE_ROWS];
    EACH(h, few) {
        held[h] = load_some((holds_inputs ? inputs : outputs)[h] + at, width);
        if (odd) held[h] = v_mul(held[h], ones_in_first(odd));
    }
    EACH(p, many) {
        vec passing = load_some((holds_inputs ? outputs : inputs)[p] + at, width);
        IN_REGISTER(passing);
        EACH(h, few) {
            vec *sum = sums + (holds_inputs ? p * rows + h : h * rows + p);
            *sum = odd ? v_mul(passing, held[h]) : v_fma(passing, held[h], *sum);
        }
    }
}

INLINE void score_tile(float *const *inputs, int rows, float *const *outputs, int columns, int size,
                       float *scores) {
    vec sums[SUMS];
    ptrdiff_t at = size & (LANES - 1);
    EACH(k, SUMS) sums[k] = v_set(0);
    if (at) score_slice(sums, inputs, rows, outputs, columns, 0, (int)at, size);
    for (; at < size; at += LANES) score_slice(sums, inputs, rows, outputs, columns, at, 0, LANES);
    EACH(k, (rows * columns + 3) / 4)
        v_sum_each(scores + 4 * k, sums[4 * k], sums[4 * k + 1], sums[4 * k + 2], sums[4 * k + 3]);
}

INLINE void score_group(const mpsg_window *window, float *const *inputs, int rows) {
    const int columns = rows < TILE_ROWS ? TILE_COLUMNS : SUMS / rows, size = window->size;
    float *const *outputs = window->outputs;
    float *scores = window->errors;
    int left = window->num_outputs;
    for (; left >= columns; left -= columns, outputs += columns, scores += columns * rows)
        score_tile(inputs, rows, outputs, columns, size, scores);
    EACH(rest, columns) {
        if (rest && rest == left) score_tile(inputs, rows, outputs, rest, size, scores);
    }
}

/* Replaces each score by alpha * (hit - sigmoid(score)). */
static void to_errors(mpsg_window *window, int count) {
    float *scores = window->errors;
    const float *hits = window->hit_of_score;
    const vec zero = v_set(0), one = v_set(1), alpha = v_set(window->alpha);
    window->probe += 0 * scores[0];
    if (window->wants_likelihood) {
        vec total = zero;
        float sums[4];
        for (int at = 0; at < count; at += LANES) {
            vec s = load_some(scores + at, count - at);
            vec trials = count - at < LANES ? ones_in_first(count - at) : one;
            vec e = exp_within(v_min(s, v_sub(zero, s)));
            total = v_add(total, log_likelihood_of(s, e, v_load(hits + at), trials));
        }
        v_sum_each(sums, total, total, total, total);
        window->log_likelihood += sums[0];
    }
    for (int at = 0; at < count; at += LANES) {
        vec e = exp_within(v_min(v_sub(zero, v_load(scores + at)), v_set(80)));
        vec sigmoid = v_div(one, v_add(one, e));
        v_store(scores + at, v_mul(alpha, v_sub(v_load(hits + at), sigmoid)));
    }
}

/* ---- gradients ---- */

/* `columns` vectors of every row, from `at` on. */
INLINE void move_slice(const mpsg_window *window, float *const *inputs, const float *locks, int rows,
                       ptrdiff_t at, int columns, int odd, int width) {
    vec old[GROUP], gradient[GROUP];
    const float *error = window->errors;
    float *const *output = window->outputs, *const *end = output + window->num_outputs;
    EACH(i, rows) EACH(c, columns) {
        vec input = load_some(inputs[i] + at + c * LANES, width);
        old[i * columns + c] = odd ? v_mul(input, ones_in_first(odd)) : input;
        gradient[i * columns + c] = v_set(0);
    }
    do {
        float *row = *output + at;
        EACH(c, columns) {
            vec before = load_some(row + c * LANES, width), after = before;
            IN_REGISTER(before);
            EACH(i, rows) {
                after = v_fma(v_set(error[i]), old[i * columns + c], after);
                gradient[i * columns + c] = v_fma(v_set(error[i]), before, gradient[i * columns + c]);
            }
            store_some(row + c * LANES, after, width);
        }
        error += rows;
    } while (++output < end);
    EACH(i, rows) {
        vec lock = odd ? v_mul(v_set(locks[i]), ones_in_first(odd)) : v_set(locks[i]);
        EACH(c, columns) {
            /* Read again, so that a word that stands twice gets both gradients. */
            float *input = inputs[i] + at + c * LANES;
            store_some(input, v_fma(lock, gradient[i * columns + c], load_some(input, width)), width);
        }
    }
}

/* One row at a time, between slices: a burst would stall until the first rows have come. */
INLINE void fetch_one(mpsg_window *window) {
    if (window->num_upcoming) mpsg_prefetch_row(window->upcoming[--window->num_upcoming], window->size);
}

INLINE void step_group(mpsg_window *window, int first, int rows) {
    const int size = window->size, columns = rows == 1 ? TILE_COLUMNS : GROUP / rows;
    const float *locks = window->locks + first;
    float *inputs[GROUP];
    int at = size & (LANES - 1);
    EACH(i, rows) inputs[i] = window->inputs[first + i];
    for (int j = 0; j < window->num_outputs; j++) EACH(c, (rows + LANES - 1) / LANES)
        v_store(window->hit_of_score + j * rows + c * LANES, v_set(window->hits[j]));
    score_group(window, inputs, rows);
    to_errors(window, rows * window->num_outputs);

    if (size < LANES) move_slice(window, inputs, locks, rows, 0, 1, at, at);
    else if (at) move_slice(window, inputs, locks, rows, 0, 1, at, LANES);
    for (; at + columns * LANES <= size; at += columns * LANES) {
        EACH(c, columns) fetch_one(window);
        move_slice(window, inputs, locks, rows, at, columns, 0, LANES);
    }
    for (; columns > 1 && at < size; at += LANES)
        move_slice(window, inputs, locks, rows, at, 1, 0, LANES);
}

static void skip_gram(mpsg_window *window) {
    for (int first = 0, rows; window->num_outputs && first < window->num_inputs; first += rows) {
        rows = window->num_inputs - first;
        switch (rows = rows > GROUP ? (rows + 1) / 2 : rows) {
        case 1: step_group(window, first, 1); break;
        case 2: step_group(window, first, 2); break;
        case 3: step_group(window, first, 3); break;
        case 4: step_group(window, first, 4); break;
        case 5: step_group(window, first, 5); break;
        default: step_group(window, first, GROUP);
        }
    }
    while (window->num_upcoming) fetch_one(window);
}
