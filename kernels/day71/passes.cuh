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

template <typename Formula, typename Fragment>
__device__ Divergences divergences_of(const Fragment& fragment, const LogSoftmaxes& logs,
                                      float beta) {
    Divergences sums = Divergences::empty();
    fragment.for_each([&](int, const auto& vecs) {
        const auto& [s, t] = vecs;
        for (int i = 0; i < length_of(s); ++i)
            sums =
                combine(sums, Formula::terms(logs.log_q(s.item[i]), logs.log_p(t.item[i]), beta));
    });
    return sums * logs.unit;
}

// For RowLoader::store.
template <typename Formula>
__device__ auto gradients(const LogSoftmaxes& logs, Divergences row, float beta, float scale) {
    scale *= logs.unit * (logs.row.inverse_temperature * LN_2);
    return [=](int, const auto& vecs) {
        const auto& [s, t] = vecs;
        auto gradient = s;
        for (int i = 0; i < length_of(s); ++i)
            gradient.item[i] =
                Formula::gradient(logs.log_q(s.item[i]), logs.log_p(t.item[i]), row, beta, scale);
        return gradient;
    };
}
