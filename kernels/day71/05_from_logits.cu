// Step 5: take logits, and do both log-softmaxes and the way back through one in the same kernel.
// A thread group keeps both rows on chip and goes over them three times: for the two softmaxes'
// sums, for the loss, and for the gradient.
// Traffic: one read of each input and one write.
#include "../day71/04_close_student.cu"

// ANCHOR: normaliser
// Day 62's Online for exp2(logit * inverse_temperature), where that factor includes log2(e). The
// maximum comes off before the multiplication, whose rounding then goes by the distance from it.
struct Normaliser {
    float max, sum;

    __device__ float sum_against(float new_max, float inverse_temperature) const {
        return sum * fast_exp2((max - new_max) * inverse_temperature);
    }

    template <int N>
    __device__ void accumulate(const Vec<N>& logits, float inverse_temperature) {
        float new_max = max;
        for (float logit : logits.item) new_max = fmaxf(new_max, logit);
        *this = {new_max, sum_against(new_max, inverse_temperature)};
        for (float logit : logits.item) sum += fast_exp2((logit - max) * inverse_temperature);
    }
};
// ANCHOR_END: normaliser

struct Normalisers {
    Normaliser student, teacher;
    float inverse_temperature;  // it travels with them, because combine() needs it
    __device__ static Normalisers empty() { return {{LOWEST, 0}, {LOWEST, 0}, 0}; }
};

__device__ inline Normalisers combine(Normalisers a, Normalisers b) {
    const float inverse_temperature = fmaxf(a.inverse_temperature, b.inverse_temperature);
    const auto both = [=](Normaliser x, Normaliser y) {
        const float max = fmaxf(x.max, y.max);
        return Normaliser{max, x.sum_against(max, inverse_temperature) +
                                   y.sum_against(max, inverse_temperature)};
    };
    return {both(a.student, b.student), both(a.teacher, b.teacher), inverse_temperature};
}

// ANCHOR: agree
// A tree of combine() calls has four exponentials at every level. If the lanes agree on each
// maximum first, they need two in all. The tiers of reduce.cuh use this in place of their own.
template <int LANES = WARP>
__device__ Normalisers warp_reduce(Normalisers mine) {
    const auto of_lanes = [=](Normaliser own) {
        const float max = warp_reduce<LANES>(Max{own.max}).value;
        return Normaliser{
            max, warp_reduce<LANES>(Sum{own.sum_against(max, mine.inverse_temperature)}).value};
    };
    return {of_lanes(mine.student), of_lanes(mine.teacher), mine.inverse_temperature};
}
// ANCHOR_END: agree

__device__ inline Divergences combine(Divergences a, Divergences b) {
    return {a.of_student + b.of_student, a.of_teacher + b.of_teacher};
}

// ANCHOR: logs
// Turns a row's logits into the logs, to base 2, of their probabilities over `unit`, which is the
// student's largest. The elements that matter most then have the finest logs.
struct LogSoftmaxes {
    Normalisers row;
    float unit, teacher_shift;

    __device__ explicit LogSoftmaxes(Normalisers row)
        : row(row), unit(fast_reciprocal(row.student.sum)),
          teacher_shift(log2f(row.student.sum / row.teacher.sum)) {}

    // Both round once, so that equal rows have equal logs.
    __device__ float log_q(float logit) const {
        return fmaf(logit - row.student.max, row.inverse_temperature, 0);
    }
    __device__ float log_p(float logit) const {
        return fmaf(logit - row.teacher.max, row.inverse_temperature, teacher_shift);
    }
};
// ANCHOR_END: logs

// ANCHOR: formula
// Of an element, the gradient needs q and one more number, its note. `add` gives the note as it
// adds the element to `sums`, and `note` gives it alone. The gradient is by the logit over the
// temperature.
struct LogitsMixture {
    __device__ static float add(Divergences& sums, float log_q, float log_p, float beta) {
        const float larger = fast_exp2(max_or_nan(log_q, log_p));
        const Mixture it(log_p - log_q, beta);
        const Divergences parts = it.excesses();
        sums = combine(sums, {larger * parts.of_student, larger * parts.of_teacher});
        return it.log_q_over_m();
    }

    __device__ static float note(float log_q, float log_p, float beta) {
        // Past this the ratio would overflow, but then q is as good as 0.
        return -fast_log2(beta * fast_exp2(fminf(log_p - log_q, 127)) + (1 - beta));
    }

    __device__ static float loss(Divergences row, float beta) {
        return beta * row.of_teacher + (1 - beta) * row.of_student;
    }

    __device__ static float gradient(float q, float log_q_over_m, Divergences row, float beta,
                                     float scale) {
        const float factor = scale * (1 - beta);
        return q * (log_q_over_m * (factor * LN_2) - factor * row.of_student);
    }
};
// ANCHOR_END: formula

// One element of KL(p || q).
__device__ inline float divergence(float log_q, float log_p) {
    const float x = fmaxf(log_p - log_q, -200), smaller = fast_exp2(-fabsf(x));
    const float part = excess(x > 0 ? 1 : smaller, x > 0 ? smaller : 1, x);
    return weigh(fast_exp2(max_or_nan(log_q, log_p)), part);
}

struct LogitsForwardKl {
    __device__ static float add(Divergences& sums, float log_q, float log_p, float beta) {
        sums.of_teacher += divergence(log_q, log_p);
        return note(log_q, log_p, beta);
    }
    __device__ static float note(float, float log_p, float) { return fast_exp2(log_p); }
    __device__ static float loss(Divergences row, float) { return row.of_teacher; }
    __device__ static float gradient(float q, float p, Divergences, float, float scale) {
        return scale * (q - p);
    }
};

struct LogitsReverseKl {
    __device__ static float add(Divergences& sums, float log_q, float log_p, float beta) {
        sums.of_student += divergence(log_p, log_q);
        return note(log_q, log_p, beta);
    }
    __device__ static float note(float log_q, float log_p, float) { return log_q - log_p; }
    __device__ static float loss(Divergences row, float) { return row.of_student; }
    __device__ static float gradient(float q, float log_q_over_p, Divergences row, float,
                                     float scale) {
        return scale * weigh(q, log_q_over_p * LN_2 - row.of_student);
    }
};

template <typename Fragment>
__device__ Normalisers normalisers_of(const Fragment& fragment, float inverse_temperature) {
    Normalisers mine = Normalisers::empty();
    mine.inverse_temperature = inverse_temperature;
    fragment.for_each([&](int, const auto& vecs) {
        mine.student.accumulate(vecs[0], inverse_temperature);
        mine.teacher.accumulate(vecs[1], inverse_temperature);
    });
    return mine;
}

// ANCHOR: vectors
// The formula on vectors of logits. It keeps this thread's sums, in the logs' unit.
template <typename Formula>
struct OfLogits {
    LogSoftmaxes logs;
    float beta;
    Divergences sums = Divergences::empty();

    template <int N>
    __device__ Vec<N> add(const Vec<N> (&vecs)[2]) {
        const auto& [student, teacher] = vecs;
        Vec<N> notes;
        for (int i = 0; i < N; ++i)
            notes.item[i] =
                Formula::add(sums, logs.log_q(student.item[i]), logs.log_p(teacher.item[i]), beta);
        return notes;
    }

    __device__ Divergences added(float factor = 1) const {
        factor *= logs.unit;
        return {sums.of_student * factor, sums.of_teacher * factor};
    }

    template <int N>
    __device__ Vec<N> gradient(const Vec<N>& student, Vec<N> notes, Divergences row,
                               float scale) const {
        scale *= logs.unit * (logs.row.inverse_temperature * LN_2);
        for (int i = 0; i < N; ++i)
            notes.item[i] = Formula::gradient(fast_exp2(logs.log_q(student.item[i])), notes.item[i],
                                              row, beta, scale);
        return notes;
    }

    // For RowLoader::store, where only the gradient is wanted.
    __device__ auto gradients(Divergences row, float scale) const {
        return [=](int, const auto& vecs) {
            const auto& [student, teacher] = vecs;
            auto notes = student;
            for (int i = 0; i < length_of(notes); ++i)
                notes.item[i] =
                    Formula::note(logs.log_q(student.item[i]), logs.log_p(teacher.item[i]), beta);
            return gradient(student, notes, row, scale);
        };
    }
};
// ANCHOR_END: vectors

// ANCHOR: kernel
// `batch.losses` is [rows].
template <typename T, typename Formula, typename RowLoader>
__global__ void __launch_bounds__(RowLoader::BLOCK, RowLoader::BLOCKS_TO_FIT)
    from_logits(Rows<const T> student, Rows<const T> teacher, Rows<T> dstudent, Batch batch,
                float beta, float inverse_temperature) {
    const RowChunk chunk = whole_row(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, student, teacher);
    RowLoader::assemble();

    const LogSoftmaxes logs(RowLoader::reduce_once(normalisers_of(fragment, inverse_temperature)));
    OfLogits<Formula> formula{logs, beta};
    fragment.for_each([&](int, const auto& vecs) { formula.add(vecs); });
    const Divergences whole = RowLoader::reduce_once(formula.added());

    if (RowLoader::leads(chunk))
        batch.report(chunk.row, chunk.row.number, Formula::loss(whole, beta));
    if (dstudent.first)
        RowLoader::store(chunk, dstudent, fragment, formula.gradients(whole, chunk.row.scale));
}
// ANCHOR_END: kernel
