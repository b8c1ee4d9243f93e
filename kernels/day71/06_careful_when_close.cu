// Step 6: find a row's loss the quick way, and do it carefully only if it comes out small.
// Who owns what is as in step 5. The careful sum rides along with the gradient, whose logs it
// shares.
// Traffic: one read of each input and one write.
#include "../common/row_loader.cuh"
#include "../day71/log_softmax.cuh"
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

    // Pass 1: each row's maximum and sum.
    Normalisers mine = Normalisers::empty();
    mine.inverse_temperature = inverse_temperature;
    fragment.for_each([&](int, const auto& vecs) {
        mine.student.accumulate(vecs[0], inverse_temperature);
        mine.teacher.accumulate(vecs[1], inverse_temperature);
    });
    const LogSoftmaxes logs(RowLoader::reduce_once(mine));

    // ANCHOR: passes
    // Pass 2: KL(q || m) and KL(p || m) as they are written, with no series.
    Divergences sums = Divergences::empty();
    fragment.for_each([&](int, const auto& vecs) {
        const auto& [s, t] = vecs;
        for (int i = 0; i < length_of(s); ++i) {
            const float log_q = logs.log_q(s.item[i]), log_p = logs.log_p(t.item[i]);
            const float larger = fast_exp2(max_or_nan(log_q, log_p));
            const Mixture it(log_p - log_q, beta);
            const float of_smaller = it.smaller * it.log_smaller_over_m;
            sums = combine(sums, it.by_side(it.log_larger_over_m, of_smaller) * larger);
        }
    });
    const Divergences whole = RowLoader::reduce_once(sums * (LN_2 * logs.unit));
    float loss = whole.loss(beta);

    const float factor = chunk.row.scale * (logs.unit * (inverse_temperature * LN_2)) * (1 - beta);
    const auto gradient_of = [&](float log_q, float log_q_over_m) {
        return fast_exp2(log_q) * (log_q_over_m * (factor * LN_2) - factor * whole.of_student);
    };
    // Thread groups that share a warp must take one branch, because of the reduction in it.
    if (__any_sync(ALL_LANES, loss < LARGE_ENOUGH)) {
        // Pass 3, with step 5's careful sum beside it.
        Divergences careful = Divergences::empty();
        RowLoader::store(chunk, dstudent, fragment, [&](int, const auto& vecs) {
            const auto& [s, t] = vecs;
            auto gradient = s;
            for (int i = 0; i < length_of(s); ++i) {
                const float log_q = logs.log_q(s.item[i]), log_p = logs.log_p(t.item[i]);
                const float larger = fast_exp2(max_or_nan(log_q, log_p));
                const Mixture it(log_p - log_q, beta);
                careful = combine(careful, it.excesses() * larger);
                gradient.item[i] = gradient_of(log_q, it.log_q_over_m());
            }
            return gradient;
        });
        loss = RowLoader::reduce_once(Sum{(careful * logs.unit).loss(beta)}).value;
    } else if (dstudent.first) {
        // Pass 3, as in step 5.
        RowLoader::store(chunk, dstudent, fragment, [&](int, const auto& vecs) {
            const auto& [s, t] = vecs;
            auto gradient = s;
            for (int i = 0; i < length_of(s); ++i) {
                const float log_q = logs.log_q(s.item[i]), log_p = logs.log_p(t.item[i]);
                const float p_over_q = fast_exp2(fminf(log_p - log_q, 127));
                gradient.item[i] = gradient_of(log_q, -fast_log2(beta * p_over_q + (1 - beta)));
            }
            return gradient;
        });
    }
    if (RowLoader::leads(chunk)) batch.report(chunk.row, chunk.row.number, loss);
    // ANCHOR_END: passes
}
