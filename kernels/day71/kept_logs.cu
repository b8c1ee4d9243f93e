// Step 6 for `best`, where there is room to keep log(q / m) between the last two passes. It takes
// the place of the teacher's logits, and saves two of an element's eight special functions.
// Who owns what is as in step 5.
// Traffic: one read of each input and one write.
#include "../common/kept.cuh"
#include "../common/row_loader.cuh"
#include "../day71/hellinger.cuh"
#include "../day71/mixture.cuh"

// As in step 6.
constexpr float LARGE_ENOUGH = 0.04f;

// Shared memory has room for the logs of 768 threads at most, which leaves each 80 registers.
template <typename T, typename RowLoader>
__global__ void __launch_bounds__(RowLoader::BLOCK, 768 / RowLoader::BLOCK)
    with_kept_logs(Rows<const T> student, Rows<const T> teacher, Rows<T> dstudent, Batch batch,
                   float beta, float inverse_temperature) {
    const RowChunk chunk = whole_row(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, student, teacher);
    RowLoader::assemble();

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
    const LogSoftmaxes logs = row.logs();

    Kept kept(fragment, chunk.length);
    Divergences sums = Divergences::empty();
    const auto add_up = [&](auto terms) {
        kept.fill([&](int, const auto& vecs) {
            const auto& [s, t] = vecs;
            auto log_q_over_m = s;
            for (int i = 0; i < length_of(s); ++i) {
                const float log_q = logs.log_q(s.item[i]), log_p = logs.log_p(t.item[i]);
                const Mixture it(log_p - log_q, beta);
                sums = combine(sums, terms(it) * fast_exp2(max_or_nan(log_q, log_p)));
                log_q_over_m.item[i] = it.log_q_over_m();
            }
            return log_q_over_m;
        });
    };
    if (__any_sync(ALL_LANES, least_loss < LARGE_ENOUGH)) {
        add_up([](const Mixture& it) { return it.excesses(); });
    } else {
        add_up([](const Mixture& it) {
            return it.by_side(it.log_larger_over_m, it.smaller * it.log_smaller_over_m);
        });
        sums = sums * LN_2;
    }
    const Divergences whole = RowLoader::reduce_once(sums * logs.unit);
    if (RowLoader::leads(chunk)) batch.report(chunk.row, chunk.row.number, whole.loss(beta));
    if (!dstudent.first) return;

    // ANCHOR: use
    const float factor = chunk.row.scale * (logs.unit * (inverse_temperature * LN_2)) * (1 - beta);
    RowLoader::store(chunk, dstudent, kept, [&](int, const auto& vecs) {
        const auto& [s, log_q_over_m] = vecs;
        auto gradient = s;
        for (int i = 0; i < length_of(s); ++i)
            gradient.item[i] = fast_exp2(logs.log_q(s.item[i])) *
                               (log_q_over_m.item[i] * (factor * LN_2) - factor * whole.of_student);
        return gradient;
    });
    // ANCHOR_END: use
}
