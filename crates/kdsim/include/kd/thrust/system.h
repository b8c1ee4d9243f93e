// Where an algorithm runs: Thrust's execution policies, and the errors that it throws.
#pragma once
#include <cuda_runtime.h>
#include <stdexcept>
#include <string>
#include <system_error>

#define THRUST_VERSION 300000
#define THRUST_MAJOR_VERSION 3
#define THRUST_MINOR_VERSION 0
#define THRUST_SUBMINOR_VERSION 0
#define THRUST_PATCH_NUMBER 0

namespace __kd::par {
// A set of memory spaces. An iterator that only computes its elements is in neither.
enum Spaces { Anywhere = 0, Host = 1, Device = 2 };

struct Policy {
    Spaces space;
    cudaStream_t stream = nullptr;
    bool waits = true;

    constexpr Policy on(cudaStream_t other) const { return {space, other, waits}; }
};

#ifdef KD_HOST
// A conversion or a shift that sim's clamping.rs has missed is out of range.
#define KD_UNCLAMPED(name, what, ...)                                                              \
    extern "C" inline __attribute__((used)) void __ubsan_handle_##name(__VA_ARGS__) {              \
        if (in_device_code) not_simulated("in Thrust, this form of " what);                        \
    }
KD_UNCLAMPED(float_cast_overflow, "a float that does not fit its integer", void*, void*)
KD_UNCLAMPED(shift_out_of_bounds, "a shift by the whole width or more", void*, void*, void*)
#endif

struct CudaCategory : std::error_category {
    const char* name() const noexcept override { return "cuda"; }
    std::string message(int code) const override {
        return std::string(cudaGetErrorName(cudaError_t(code))) + ": " +
               cudaGetErrorString(cudaError_t(code));
    }
};
}  // namespace __kd::par

namespace thrust {
constexpr __kd::par::Policy host{__kd::par::Host}, seq{__kd::par::Host}, device{__kd::par::Device};

namespace cuda {
constexpr __kd::par::Policy par{__kd::par::Device}, par_nosync{__kd::par::Device, nullptr, false};
}

inline const std::error_category& cuda_category() {
    static const __kd::par::CudaCategory category;
    return category;
}

using std::error_code;
using std::system_error;

namespace system {
namespace cuda = thrust::cuda;
using std::system_error;
}  // namespace system
}  // namespace thrust

namespace __kd::par {
__attribute__((noinline)) inline void throw_on_error(cudaError_t error, const char* name) {
    if (error != cudaSuccess) throw thrust::system_error(error, thrust::cuda_category(), name);
}
}  // namespace __kd::par
