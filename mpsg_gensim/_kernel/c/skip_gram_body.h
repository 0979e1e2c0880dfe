/* Skip-gram's whole step for one window, on top of primitives_body.h, which includes this.
 *
 * Up to six inputs go together. Their number is a constant in each copy of the code, so a slice of
 * every input and of its gradient stays in registers while the outputs stream past, and an output
 * is read and written once. Scores are packed output by output, so the sigmoid wastes no lanes.
 */
enum { GROUP = 6, HELD = 4 + REGISTERS / 4, MOST_COLUMNS = 3, USUAL_SIZE = 100 };

/* ---- scores ---- */

INLINE void score_tile(float *const *inputs, int rows, float *const *outputs, int columns, int size,
                       float *scores) {
    vec sums[SUMS];
    multiply_rows(sums, 1, rows, inputs, rows, outputs, columns, size);
    EACH(k, (rows * columns + 3) / 4)
        v_sum_each(scores + 4 * k, sums[4 * k], sums[4 * k + 1], sums[4 * k + 2], sums[4 * k + 3]);
}

INLINE void score_group(const mpsg_window *window, float *const *inputs, int rows, int size) {
    const int columns = rows < TILE_ROWS ? TILE_COLUMNS : SUMS / rows;
    float *const *outputs = window->outputs;
    float *scores = window->errors;
    int left = window->num_outputs;
    for (; left >= columns; left -= columns, outputs += columns, scores += columns * rows)
        score_tile(inputs, rows, outputs, columns, size, scores);
    EACH(n, columns) if (n && n == left) score_tile(inputs, rows, outputs, n, size, scores);
}

/* Replaces each score by alpha * (hits - trials * sigmoid(score)). */
static void to_errors(mpsg_window *window, int count) {
    float *scores = window->errors;
    const float *hits = window->hit_of_score, *trials = window->trial_of_score;
    const vec zero = v_set(0), one = v_set(1), alpha = v_set(window->alpha);
    window->probe += 0 * scores[0];
    if (window->wants_likelihood) {
        vec total = zero;
        for (int at = 0; at < count; at += LANES) {
            vec s = load_some(scores + at, count - at);
            vec n = trials ? v_load(trials + at) : one;
            if (count - at < LANES) n = v_mul(n, ones_in_first(count - at));
            vec e = exp_within(v_min(s, v_sub(zero, s)));
            total = v_add(total, log_likelihood_of(s, e, v_load(hits + at), n));
        }
        window->log_likelihood += sum_of(total);
    }
    for (int at = 0; at < count; at += LANES) {
        vec e = exp_within(v_min(v_sub(zero, v_load(scores + at)), v_set(80)));
        vec expected = v_div(trials ? v_load(trials + at) : one, v_add(one, e));
        v_store(scores + at, v_mul(alpha, v_sub(v_load(hits + at), expected)));
    }
}

/* ---- gradients ---- */

/* `columns` vectors of every row, from `at` on. `odd` is as for `multiply_slice`. */
INLINE void move_slice(const mpsg_window *window, float *const *inputs, const float *locks,
                       int rows, ptrdiff_t at, int columns, int odd, int width) {
    vec old[HELD], gradient[HELD];
    const float *error = window->errors;
    float *const *output = window->outputs, *const *end = output + window->num_outputs;
    EACH(i, rows) EACH(c, columns) {
        vec input = load_some(inputs[i] + at + c * LANES, width);
        old[i * columns + c] = odd ? v_mul(input, ones_in_last(odd)) : input;
        gradient[i * columns + c] = v_set(0);
    }
    do {
        float *row = *output + at;
        vec before[MOST_COLUMNS], after[MOST_COLUMNS];
        EACH(c, columns) {
            before[c] = load_some(row + c * LANES, width);
            IN_REGISTER(before[c]);
            after[c] = before[c];
        }
        EACH(i, rows) {
            vec factor = v_set(error[i]);
            EACH(c, columns) {
                after[c] = v_fma(factor, old[i * columns + c], after[c]);
                gradient[i * columns + c] = v_fma(factor, before[c], gradient[i * columns + c]);
            }
        }
        EACH(c, columns) store_some(row + c * LANES, after[c], width);
        error += rows;
    } while (++output < end);
    EACH(i, rows) {
        vec lock = odd ? v_mul(v_set(locks[i]), ones_in_last(odd)) : v_set(locks[i]);
        EACH(c, columns) {
            /* Read again, so that a word that stands twice gets both gradients. */
            float *input = inputs[i] + at + c * LANES;
            vec moved = v_fma(lock, gradient[i * columns + c], load_some(input, width));
            store_some(input, moved, width);
        }
    }
}

/* A row that another core has changed would travel twice if it were fetched only to be read. Many
 * rows at once stall the core, so they are asked for one by one. */
INLINE void fetch_upcoming(mpsg_window *window, int size, int most) {
    while (window->num_upcoming && most--) {
        const float *row = window->upcoming[--window->num_upcoming];
        MPSG_FETCH_ROW(mpsg_prefetch_to_write, row, size);
    }
}

INLINE void step_group(mpsg_window *window, int first, int rows, int size) {
    const int columns = HELD / rows < MOST_COLUMNS ? HELD / rows : MOST_COLUMNS;
    const float *locks = window->locks + first;
    float *inputs[GROUP];
    const int odd = size & (LANES - 1), whole = size - odd;
    int at = 0;
    EACH(i, rows) inputs[i] = window->inputs[first + i];
    if (!window->trial_of_score) {
        const float *hit = window->hits, *end = hit + window->num_outputs;
        for (float *to = window->hit_of_score; hit < end; hit++, to += rows)
            EACH(c, (rows + LANES - 1) / LANES) v_store(to + c * LANES, v_set(*hit));
    }
    fetch_upcoming(window, size, 1);
    score_group(window, inputs, rows, size);
    fetch_upcoming(window, size, 1);
    to_errors(window, rows * window->num_outputs); /* Its long chain leaves the core idle. */
    fetch_upcoming(window, size, 1);

    if (odd == 4) move_slice(window, inputs, locks, rows, whole, 1, 0, 4);
    else if (!whole) move_slice(window, inputs, locks, rows, 0, 1, 0, odd);
    else if (odd) move_slice(window, inputs, locks, rows, size - LANES, 1, odd, LANES);
    for (; at + columns * LANES <= size; at += columns * LANES) {
        move_slice(window, inputs, locks, rows, at, columns, 0, LANES);
        if (at % 16 < columns * LANES) fetch_upcoming(window, size, 1); /* Once a cache line. */
    }
    fetch_upcoming(window, size, window->num_upcoming);
    for (; columns > 1 && at < whole; at += LANES)
        move_slice(window, inputs, locks, rows, at, 1, 0, LANES);
}

INLINE void step_groups(mpsg_window *window, int size) {
    for (int first = 0, rows; window->num_outputs && first < window->num_inputs; first += rows) {
        rows = window->num_inputs - first;
        rows = rows > GROUP ? (rows + 1) / 2 : rows;
#define STEP(n) step_group(window, first, n, size)
        SWITCH(rows, GROUP, STEP)
    }
}

/* Most models have gensim's default size, and knowing it lays the loops over a row out flat. */
static void skip_gram(mpsg_window *window) {
    if (window->size == USUAL_SIZE) step_groups(window, USUAL_SIZE);
    else step_groups(window, window->size);
}
