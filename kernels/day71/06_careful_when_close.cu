// Step 6: pay for the series only in a row whose loss may be small, which the first pass can tell
// from how much the two rows overlap.
// Who owns what is as in step 5.
// Traffic: one read of each input and one write.
#include "../common/row_loader.cuh"
#include "../day71/hellinger.cuh"
#include "../day71/mixture.cuh"

// ANCHOR: rough
// The formula as it is written is off by up to 3e-7 however small the loss, which is less than a
// 100,000th of any loss from this one up.
constexpr float LARGE_ENOUGH = 0.04f;
// ANCHOR_END: rough

template <typename T, typename RowLoader>
__global__ void __launch_bounds__(RowLoader::BLOCK, RowLoader::BLOCKS_TO_FIT)
    careful_when_close(Rows<const T> student, Rows<const T> teacher, Rows<T> dstudent, Batch batch,
                       float beta, float inverse_temperature) {
    const RowChunk chunk = whole_row(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, student, teacher);
    RowLoader::assemble();

    // ANCHOR: bound
    // Pass 1: each row's maximum and sum, and the sum of sqrt(p q), which is 1 if they are equal.
    Overlap mine = Overlap::empty(inverse_temperature);
    fragment.for_each([&](int, const auto& vecs) {
        const auto& [s, t] = vecs;
        float s_max = mine.student.max, t_max = mine.teacher.max;
        for (float logit : s.item) s_max = fmaxf(s_max, logit);
        for (float logit : t.item) t_max = fmaxf(t_max, logit);
        mine.raise_maxima(s_max, t_max);
        for (int i = 0; i < length_of(s); ++i) {
            const float root_q = mine.root(s.item[i], s_max), root_p = mine.root(t.item[i], t_max);
            mine.student.sum += root_q * root_q;
            mine.teacher.sum += root_p * root_p;
            mine.both += root_q * root_p;
        }
    });
    const Overlap row = RowLoader::reduce_once(mine);
    const float hellinger = 1 - row.both * rsqrtf(row.student.sum * row.teacher.sum);
    const float b = fmaxf(beta, 1 - beta), least_loss = -2 * b * fast_log(b) * hellinger;
    // ANCHOR_END: bound
    const LogSoftmaxes logs = row.logs();

    // ANCHOR: choice
    // Pass 2: KL(q || m) and KL(p || m), as in step 5 or as they are written.
    Divergences sums = Divergences::empty();
    const auto add_up = [&](auto terms) {
        fragment.for_each([&](int, const auto& vecs) {
            const auto& [s, t] = vecs;
            for (int i = 0; i < length_of(s); ++i) {
                const float log_q = logs.log_q(s.item[i]), log_p = logs.log_p(t.item[i]);
                const float larger = fast_exp2(max_or_nan(log_q, log_p));
                sums = combine(sums, terms(Mixture(log_p - log_q, beta)) * larger);
            }
        });
    };
    // Short rows share a warp, and if they went different ways it would run both.
    if (__any_sync(ALL_LANES, least_loss < LARGE_ENOUGH)) {
        add_up([](const Mixture& it) { return it.excesses(); });
    } else {
        add_up([](const Mixture& it) {
            return it.by_side(it.log_larger_over_m, it.smaller * it.log_smaller_over_m);
        });
        sums = sums * LN_2;
    }
    // ANCHOR_END: choice
    const Divergences whole = RowLoader::reduce_once(sums * logs.unit);
    if (RowLoader::leads(chunk)) batch.report(chunk.row, chunk.row.number, whole.loss(beta));
    if (!dstudent.first) return;

    // Pass 3, as in step 5.
    const float factor = chunk.row.scale * (logs.unit * (inverse_temperature * LN_2)) * (1 - beta);
    RowLoader::store(chunk, dstudent, fragment, [&](int, const auto& vecs) {
        const auto& [s, t] = vecs;
        auto gradient = s;
        for (int i = 0; i < length_of(s); ++i) {
            const float log_q = logs.log_q(s.item[i]), log_p = logs.log_p(t.item[i]);
            // Past this the ratio would overflow, but then q is as good as 0.
            const float p_over_q = fast_exp2(fminf(log_p - log_q, 127));
            const float log_q_over_m = -fast_log2(beta * p_over_q + (1 - beta));
            gradient.item[i] =
                fast_exp2(log_q) * (log_q_over_m * (factor * LN_2) - factor * whole.of_student);
        }
        return gradient;
    });
}
