// Pointers and references to device memory. On the host, each use of an element is a cudaMemcpy.
#pragma once
#include <iosfwd>
#include <kd/thrust/call.h>

namespace thrust {
template <typename T>
struct device_ptr;

template <typename T>
class device_reference {
  public:
    using value_type = std::remove_const_t<T>;

    explicit device_reference(device_ptr<T> pointer) : address(pointer.get()) {}
    device_reference(const device_reference&) = default;
    template <typename U, __kd::par::If<std::is_convertible_v<U*, T*>> = 0>
    device_reference(const device_reference<U>& other) : device_reference(&other) {}

    device_ptr<T> operator&() const { return device_ptr<T>(address); }

    operator value_type() const {
#ifndef __CUDA_ARCH__
        if (!__kd::in_device_code) {
            alignas(T) char bytes[sizeof(T)];
            __kd::par::throw_on_error(cudaMemcpy(bytes, address, sizeof(T), cudaMemcpyDeviceToHost),
                                      "reading an element");
            return *reinterpret_cast<value_type*>(bytes);
        }
#endif
        return *address;
    }

    const device_reference& operator=(const value_type& value) const {
#ifndef __CUDA_ARCH__
        if (!__kd::in_device_code) {
            __kd::par::throw_on_error(
                cudaMemcpy(address, &value, sizeof(T), cudaMemcpyHostToDevice),
                "writing an element");
            return *this;
        }
#endif
        return *address = value, *this;
    }
    const device_reference& operator=(const device_reference& other) const {
        return *this = other.operator value_type();
    }
    template <typename U>
    const device_reference& operator=(const device_reference<U>& other) const {
        return *this = value_type(std::remove_const_t<U>(other));
    }

#define KD_UPDATE(op)                                                                              \
    const device_reference& operator op(const value_type& operand) const {                         \
        value_type value = *this;                                                                  \
        value op operand;                                                                          \
        return *this = value;                                                                      \
    }
    // clang-format off
    KD_UPDATE(+=) KD_UPDATE(-=) KD_UPDATE(*=) KD_UPDATE(/=) KD_UPDATE(%=)
    KD_UPDATE(&=) KD_UPDATE(|=) KD_UPDATE(^=) KD_UPDATE(<<=) KD_UPDATE(>>=)
#undef KD_UPDATE
    const device_reference& operator++() const { return *this += 1; }
    // clang-format on
    const device_reference& operator--() const { return *this -= 1; }
    value_type operator++(int) const {
        const value_type old = *this;
        return ++*this, old;
    }
    value_type operator--(int) const {
        const value_type old = *this;
        return --*this, old;
    }

  private:
    T* address;
};

template <typename T>
void swap(device_reference<T> a, device_reference<T> b) {
    const T old = a;
    a = b;
    b = old;
}

template <typename Char, typename Traits, typename T>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream,
                                             device_reference<T> element) {
    return stream << std::remove_const_t<T>(element);
}

template <>
class device_reference<void> {};
template <>
class device_reference<const void> {};

template <typename T>
struct device_ptr
    : __kd::par::Iterator<device_ptr<T>, T*, std::remove_const_t<T>, device_reference<T>> {
    using element_type = T;

    device_ptr(decltype(nullptr) = nullptr) {}
    template <typename U>
    explicit device_ptr(U* address) : device_ptr::Iterator(static_cast<T*>(address)) {}
    template <typename U, __kd::par::If<std::is_convertible_v<U*, T*>> = 0>
    device_ptr(device_ptr<U> other) : device_ptr(other.get()) {}
    template <typename U, __kd::par::If<std::is_void_v<U> && !std::is_void_v<T>> = 0>
    explicit device_ptr(device_ptr<U> other) : device_ptr(other.get()) {}

    T* get() const { return this->position; }
    T* operator->() const { return get(); }
    explicit operator bool() const { return get(); }
    device_reference<T> operator*() const { return device_reference<T>(*this); }

    static constexpr int spaces = __kd::par::Device;
    T* unwrapped() const { return get(); }
    void describe(__kd::par::Operands& operands, __kd::par::Index count, __kd::Use use) const {
        operands.add(get(), count, use);
    }
};

template <typename Char, typename Traits, typename T>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream,
                                             device_ptr<T> pointer) {
    return stream << static_cast<const void*>(pointer.get());
}

template <typename T>
device_ptr<T> device_pointer_cast(T* address) {
    return device_ptr<T>(address);
}

template <typename T>
device_ptr<T> device_pointer_cast(device_ptr<T> pointer) {
    return pointer;
}

template <typename T>
T* raw_pointer_cast(device_ptr<T> pointer) {
    return pointer.get();
}

template <typename T>
T* raw_pointer_cast(T* address) {
    return address;
}

template <typename T>
T& raw_reference_cast(device_reference<T> element) {
    return *(&element).get();
}

template <typename T = void>
device_ptr<T> device_malloc(size_t count) {
    void* address = nullptr;
    const size_t element = sizeof(std::conditional_t<std::is_void_v<T>, char, T>);
    if (count > ~size_t(0) / element ||
        (count && cudaMalloc(&address, count * element) != cudaSuccess))
        throw std::bad_alloc();
    return device_ptr<T>(address);
}

inline void device_free(device_ptr<void> pointer) {
    __kd::par::throw_on_error(cudaFree(pointer.get()), "thrust::device_free");
}
}  // namespace thrust
