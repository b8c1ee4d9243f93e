// Step 5's three passes over a thread's logits, for the kernels that take any beta.
#pragma once
#include "../common/row_loader.cuh"
#include "../day71/divergences.cuh"
#include "../day71/log_softmax.cuh"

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

    __device__ Divergences added() const { return sums * logs.unit; }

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
