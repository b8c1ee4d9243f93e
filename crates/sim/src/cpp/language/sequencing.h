// nvcc evaluates a call's arguments from left to right in device code, and g++ from right to left.
// So sequencing.rs gathers them in braces, where the order is fixed, and then makes the call.
// Temporaries last to the end of the full expression, as they would have.

namespace __kd {
#ifdef KD_HOST
[[noreturn]] inline void not_simulated(const char* what);
#endif

// Stands before an expression that cannot be put in order.
KD_MENDS void unordered() noexcept {
    if (__builtin_is_constant_evaluated() || is_on_host()) return;
#ifdef KD_HOST
    not_simulated("in Thrust, a GPU's order of these operands");
#else
    fail_order();
#endif
}

template <typename, size_t... Index>
struct Indices {};
#ifdef __clang__
template <size_t Count>
using UpTo = __make_integer_seq<Indices, size_t, Count>;
#else
template <size_t Count>
using UpTo = Indices<size_t, __integer_pack(Count)...>;
#endif

template <size_t Index, typename T>
struct Gathered {
    T value;
};
#define KD_GATHERED(operands, Index, T)                                                            \
    static_cast<T&&>(static_cast<Gathered<Index, T>&>(operands).value)

// Each T is a reference, unless it is the type of a parameter.
template <typename Indices, typename... T>
struct InOrder;
template <size_t... Index, typename... T>
struct InOrder<Indices<size_t, Index...>, T...> : Gathered<Index, T>... {
    KD_MENDS InOrder(T... values) : Gathered<Index, T>{static_cast<T&&>(values)}... {}
};
template <typename... T>
InOrder(T&&...) -> InOrder<UpTo<sizeof...(T)>, T&&...>;

// Only for decltype: the InOrder that takes what a function or a functor does.
template <typename Result, typename... T>
InOrder<UpTo<sizeof...(T)>, T...> parameters(Result (*)(T...));
template <typename Result, typename Class, typename... T>
InOrder<UpTo<sizeof...(T)>, T...> parameters(Result (Class::*)(T...));
template <typename Result, typename Class, typename... T>
InOrder<UpTo<sizeof...(T)>, T...> parameters(Result (Class::*)(T...) const);
template <typename Functor>
auto parameters(const Functor&) -> decltype(parameters(&Functor::operator()));

// Joins the two. As with any assignment, the right is evaluated first.
template <size_t... I, typename... T, size_t... J, typename... U>
KD_MENDS InOrder<UpTo<sizeof...(T) + sizeof...(U)>, T..., U...>
operator+=(InOrder<Indices<size_t, I...>, T...>&& late,
           InOrder<Indices<size_t, J...>, U...>&& early) noexcept {
    return {KD_GATHERED(late, I, T)..., KD_GATHERED(early, J, U)...};
}

template <typename Call, size_t... Index, typename... T>
KD_MENDS decltype(auto) apply(Call&& call, InOrder<Indices<size_t, Index...>, T...>&& operands) {
    return call(KD_GATHERED(operands, Index, T)...);
}

template <typename T, bool Structs>
constexpr bool is_copied =
    __is_class(T) || __is_union(T) ? Structs && __is_trivially_copyable(T) : true;
template <typename T, bool Structs>
constexpr bool is_copied<T&, Structs> = is_copied<T, Structs>;

// A number or a pointer is read in its turn, before a later argument can change it.
template <bool Structs = false, typename T, If<is_copied<T, Structs>> = 0>
KD_MENDS T copied(T value) noexcept {
    return value;
}
template <bool Structs = false, typename T, If<!is_copied<T, Structs>> = 0>
KD_MENDS T&& copied(T&& object) noexcept {
    return static_cast<T&&>(object);
}

// `std::min<float>(i++, i++)` returns a reference to a float that is made within our lambda. So a
// result that lies in the lambda's part of the stack is copied out. Any other keeps its address.
template <typename Call>
KD_UNWATCHED __attribute__((noinline)) constexpr decltype(auto) in_a_frame(Call&& call) {
    return call(__builtin_is_constant_evaluated() ? nullptr : __builtin_dwarf_cfa());
}
KD_UNWATCHED __attribute__((noinline)) inline bool is_in_frame(const volatile void* at,
                                                               const void* top) {
    return size_t(__builtin_dwarf_cfa()) <= size_t(at) && size_t(at) < size_t(top);
}

template <typename Result>
struct Keeping {
    const void* top;
};
template <typename Reference, typename T>
struct Lasting {
    T* elsewhere;
    alignas(T) char copy[sizeof(T) <= 256 ? sizeof(T) : 1];
};
template <typename Reference>
struct Referred {};
template <typename T>
struct Referred<T&> : Identity<T> {};
template <typename T>
struct Referred<T&&> : Identity<T> {};

template <typename Reference, typename T = typename Referred<Reference>::Is>
KD_MENDS Lasting<Reference, T> operator,(Keeping<Reference> frame,
                                         Same<Reference> result) noexcept {
    Lasting<Reference, T> lasting{__builtin_addressof(result), {}};
    if (__builtin_is_constant_evaluated() || !is_in_frame(lasting.elsewhere, frame.top))
        return lasting;
    if (!__is_trivially_copyable(T) || sizeof(T) > sizeof lasting.copy) unordered();
    raw_copy(lasting.copy, (const void*)lasting.elsewhere, sizeof lasting.copy);
    lasting.elsewhere = nullptr;
    return lasting;
}
enum Kept { kept };
template <typename Reference, typename T>
KD_MENDS Reference operator,(Kept, Lasting<Reference, T>&& it) noexcept {
    return static_cast<Reference>(it.elsewhere ? *it.elsewhere : *reinterpret_cast<T*>(it.copy));
}
}  // namespace __kd
