// The partial result of step 6's first pass, from which the Hellinger distance between two rows
// follows.
#pragma once
#include "../day71/log_softmax.cuh"

// Step 5's maxima and sums, and the sum of sqrt(student's exponential * teacher's).
struct Overlap {
    Normaliser student, teacher;
    float both;
    float half_inverse_temperature;

    // Half the exponent gives the square root.
    __device__ float root(float logit, float max) const {
        return fast_exp2((logit - max) * half_inverse_temperature);
    }

    __device__ void raise_maxima(float of_student, float of_teacher) {
        const float s = root(student.max, of_student), t = root(teacher.max, of_teacher);
        student = {of_student, student.sum * s * s};
        teacher = {of_teacher, teacher.sum * t * t};
        both *= s * t;
    }

    __device__ static Overlap empty(float inverse_temperature) {
        return {{LOWEST, 0}, {LOWEST, 0}, 0, inverse_temperature / 2};
    }

    __device__ LogSoftmaxes logs() const {
        return LogSoftmaxes({student, teacher, 2 * half_inverse_temperature});
    }
};

// The lanes agree on each maximum first, as for Normalisers. In a butterfly every lane gets the
// result, with no broadcast to wait for.
template <int LANES = WARP>
__device__ Overlap warp_reduce(Overlap mine) {
    float of_student = mine.student.max, of_teacher = mine.teacher.max;
    for (int offset = LANES / 2; offset > 0; offset /= 2) {
        of_student = fmaxf(of_student, __shfl_xor_sync(ALL_LANES, of_student, offset));
        of_teacher = fmaxf(of_teacher, __shfl_xor_sync(ALL_LANES, of_teacher, offset));
    }
    mine.raise_maxima(of_student, of_teacher);
    // Never part of an FMA, or two lanes would round their sum differently.
    const auto add = [](float& sum, int offset) {
        sum = __fadd_rn(sum, __shfl_xor_sync(ALL_LANES, sum, offset));
    };
    for (int offset = LANES / 2; offset > 0; offset /= 2)
        add(mine.student.sum, offset), add(mine.teacher.sum, offset), add(mine.both, offset);
    return mine;
}
