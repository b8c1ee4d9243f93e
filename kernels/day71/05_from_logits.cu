// Step 5: take logits, and do both log-softmaxes and the way back through one in the same kernel.
// A thread group keeps both rows on chip and goes over them three times: for the two softmaxes'
// sums, for the loss, and for the gradient.
// Traffic: one read of each input and one write.
#include "../common/row_loader.cuh"
#include "../day71/log_softmax.cuh"
#include "../day71/mixture.cuh"

// ANCHOR: kernel
// `batch.losses` is [rows]. Logs are to base 2, and probabilities are in units of `logs.unit`.
template <typename T, typename RowLoader>
__global__ void __launch_bounds__(RowLoader::BLOCK, RowLoader::BLOCKS_TO_FIT)
    from_logits(Rows<const T> student, Rows<const T> teacher, Rows<T> dstudent, Batch batch,
                float beta, float inverse_temperature) {
    const RowChunk chunk = whole_row(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, student, teacher);
    RowLoader::assemble();

    // Pass 1: each row's maximum and sum.
    Normalisers mine = Normalisers::empty();
    mine.inverse_temperature = inverse_temperature;
    fragment.for_each([&](int, const auto& vecs) {
        mine.student.accumulate(vecs[0], inverse_temperature);
        mine.teacher.accumulate(vecs[1], inverse_temperature);
    });
    const LogSoftmaxes logs(RowLoader::reduce_once(mine));

    // Pass 2: KL(q || m) and KL(p || m), by step 4's terms that cannot cancel.
    Divergences sums = Divergences::empty();
    fragment.for_each([&](int, const auto& vecs) {
        const auto& [s, t] = vecs;
        for (int i = 0; i < length_of(s); ++i) {
            const float log_q = logs.log_q(s.item[i]), log_p = logs.log_p(t.item[i]);
            const float larger = fast_exp2(max_or_nan(log_q, log_p));
            sums = combine(sums, Mixture(log_p - log_q, beta).excesses() * larger);
        }
    });
    const Divergences whole = RowLoader::reduce_once(sums * logs.unit);
    if (RowLoader::leads(chunk)) batch.report(chunk.row, chunk.row.number, whole.loss(beta));
    if (!dstudent.first) return;

    // Pass 3: the gradient is (1 - beta) q (ln(q / m) - KL(q || m)) / T.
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
// ANCHOR_END: kernel
