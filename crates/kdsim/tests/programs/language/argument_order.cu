// Device code evaluates arguments from left to right, in checked and unchecked blocks.
// prints: calls: 12 12 23 11 12 22 123 102 1234
// prints: methods: 123 112 12 12 12 12 12 10 10
// prints: operators: -1 2 3 -13
// prints: constructors: 12 12 12 12 12 12 12
// prints: templates: 12 12 123 12 12
// prints: results: 7 12 12 2147483647 2147483647 12
// prints: references: 2 2 1 1 1 1
// prints: in turn: 11 11 11 11 12 112 112 123 4
// prints: objects: 12 312 412 211 120 110 3412
// prints: signs: 1 0 1 -1 6 12 12 123
// prints: assignments: 1 1 1 10 67
// prints: random: 1
// prints: 1 2 3 4 4
// prints: 0 blocks differ
// says: of 8192 blocks checked
// with: --expt-relaxed-constexpr
#include <curand_kernel.h>

#include <algorithm>

#include "expect.cuh"
#include "results.cuh"

// The value of an expression in which `i` starts at 1.
#define FROM_ONE(...)                                                                              \
    [&]() -> int {                                                                                 \
        int i = unknown(1);                                                                        \
        return __VA_ARGS__;                                                                        \
    }()
#define NEXT (next(i))

__host__ __device__ constexpr int next(int& i) {
    return i++;
}
__host__ __device__ constexpr int two(int a, int b) {
    return 10 * a + b;
}
__device__ int by_reference(int& a, int b) {
    return two(a, b);
}
__device__ int around(int a, const int* none, int (*change)(int), int b) {
    return none ? 0 : 100 * a + change(b);
}
__device__ int same(int x) {
    return x;
}
__device__ float same(float x) {
    return x;
}

struct Pair {
    int a, b;
    __device__ Pair(int a, int b) : a(a), b(b) {}
    __device__ explicit Pair(int& i) : Pair(next(i), next(i)) {}
    __device__ int value() const { return two(a, b); }
    __device__ int after(int x, int y) const { return 100 * a + two(x, y); }
    template <int Base>
    __device__ int in(int x, int y) const {
        return Base * x + y;
    }
    __device__ Pair operator-(const Pair& other) const { return {a, other.a}; }
};
__device__ int four(Pair first, int2 second) {
    return 100 * first.value() + two(second.x, second.y);
}

struct Counter {
    static const int NONE = 0;  // it has no address
    int count;
    unsigned low : 4;
    __device__ int operator()() { return count++; }
    __device__ int join(const int& a, int b, int c) const { return two(a, b) + c; }
    __device__ int twice() { return join((*this)(), (*this)(), NONE); }
};

template <typename... Digits>
__device__ int number(Digits... digits) {
    int sum = 0;
    ((sum = two(sum, digits)), ...);
    return sum;
}
template <typename... Steps>
__device__ int stepped(int& i, Steps... steps) {
    return number(steps * next(i)...);
}
template <typename T>
__device__ auto generic(T& i) -> decltype(two(next(i), next(i))) {
    static_assert(sizeof(two(next(i), next(i))) == sizeof(int));
    return two(next(i), next(i));
}
__device__ constexpr int early() {
    int i = 1;
    return two(next(i), next(i));
}
static_assert(early() > 0);

__device__ int& cell(int (&cells)[3][3], int row, int column) {
    return cells[row][column];
}
__device__ const int& first(const int& a, const int&) {
    return a;
}
__device__ int whole(int x, int) {
    return x;
}
__device__ float grow(float& x) {
    return x *= 2;
}

__device__ void constructors(Results& show) {
    int i = unknown(1), j = i, k = i;
    const Pair called(next(i), next(i)), counted(j++, j++);
    Pair* const made = new Pair(next(k), next(k));
    show("constructors", called.value(), counted.value(), made->value(), FROM_ONE(Pair(i).value()),
         FROM_ONE(Pair(NEXT, NEXT).value()), FROM_ONE(Pair(i, (next(i), 2)).value()),
         FROM_ONE((Pair(NEXT, 0) - Pair(NEXT, 0)).value()));
    delete made;
}

__device__ void results(Results& show) {
    int cells[3][3] = {}, i = unknown(1), j = i;
    cell(cells, i++, i++) = 7;
    float large = unknown(1e20f), twelve = unknown(6.f);
    const Pair clamped(grow(large), j++);
    __shared__ int word;
    word = 1;
    show("results", cells[1][2], first(grow(twelve), j++),
         two(atomicAdd(&word, 1), atomicAdd(&word, 1)), whole(grow(large), j++), clamped.a,
         FROM_ONE(number(NEXT,  // over
                         NEXT   // lines
                         )));
}

template <typename T>
__device__ const T& former(const T& a, const T&) {
    return a;
}

// A result that refers to a converted argument must last, and any other must keep its address.
__device__ void references(Results& show) {
    const int items[4] = {};
    show("references", FROM_ONE(std::min(3 * NEXT, NEXT)),
         FROM_ONE(std::min<float>(3 * NEXT, NEXT)), FROM_ONE(std::clamp(NEXT - 9, 1, NEXT)),
         FROM_ONE(former(NEXT, NEXT)), FROM_ONE(former<long>(NEXT, NEXT)),
         FROM_ONE(&former(items[i++], items[i++]) - items));
}

struct Box {
    int inside;
    __device__ int with(int x) const { return two(inside, x); }
    __device__ int with_both(int x, int y) const { return two(with(x), y); }
    __device__ Box then(int x, int y) const { return {with_both(x, y)}; }
};
__device__ Box advance(Box& box) {
    return {box.inside++};
}
__device__ Box operator+(Box a, Box b) {
    return {two(a.inside, b.inside)};
}
__device__ int converted(const float& a, int b) {
    return two(a, b);
}
template <typename T>
__device__ int unboxed(T a, T b) {
    return (a + b).inside;
}
template <typename... Steps>
__device__ int before_one(int& i, Steps... steps) {
    return number(steps * next(i)..., next(i));
}
template <typename T>
__device__ int length(const char* name, T, T) {
    return *name ? 1 + length(name + 1, 0, 0) : 0;
}
struct Two {
    int a, b;
};
struct Listed {
    int digits;
    __device__ Listed(int a, int b) : digits(two(a, b)) {}
    __device__ Listed(std::initializer_list<int>) : digits(0) {}
};

// An argument is copied or converted before the next is evaluated.
__device__ void turn(Results& show) {
    int i = unknown(1), j = i, k = i, l = i;
    Box box{i}, other{i};
    int (*const pointer)(int, int) = two;
    const Listed listed(next(j), next(j));
    auto [x, y] = Two{k, k};
    const int bound = number(x, x++, x), named = length(__func__, l++, l++);
    show("in turn", unboxed(box, advance(box)), FROM_ONE((other + advance(other)).inside),
         FROM_ONE(converted(i, NEXT)), FROM_ONE(pointer(i, i++)), listed.digits, bound,
         FROM_ONE([z = i]() mutable { return number(z, z++, z); }()), FROM_ONE(before_one(i, 1, 1)),
         named);
}

// nvcc evaluates the object last if two of the arguments are no constants.
__device__ void objects(Results& show) {
    const Box boxes[] = {{1}, {2}, {3}, {4}};
    constexpr int NOTHING = 0;
    show("objects", FROM_ONE(Box{NEXT}.with(NEXT)), FROM_ONE(Box{NEXT}.with_both(NEXT, NEXT)),
         FROM_ONE(boxes[i].with_both(NEXT, NEXT)), FROM_ONE((boxes + NEXT)->with_both(i, i)),
         FROM_ONE(Box{NEXT}.with_both(NEXT, NOTHING)), FROM_ONE(Box{i}.with_both(NEXT, 0)),
         FROM_ONE(Box{0}.then(NEXT, NEXT).then(NEXT, NEXT).inside));
}

struct Stream {
    int position;
    __device__ int operator*() { return position++; }
};
template <typename... Steps>
__device__ int folded(int& i, Steps... steps) {
    return (... + Box{steps * next(i)}).inside;
}

// The grammar takes `(a) - b` for a cast.
__device__ void signs(Results& show) {
    const int items[] = {1, 2}, *at = items;
    Stream stream{unknown(1)};
    show("signs", FROM_ONE(i == NEXT), FROM_ONE(i ^ NEXT), FROM_ONE(NEXT % (NEXT + 1)),
         FROM_ONE((next(i)) - (next(i))), FROM_ONE(10 * NEXT + (i) - (NEXT) * (NEXT)),
         FROM_ONE((unsigned)*at++ * 10 + (unsigned)*at++), number(*stream, *stream),
         FROM_ONE(folded(i, 1, 1, 1)));
}

struct Stack {
    int top, slots[4];
    __device__ int pop() { return slots[--top]; }
    __device__ void pop_and_put_back() { slots[top] = pop(); }
};

// The right side comes first.
__device__ void assignments(Results& show) {
    int a[3] = {}, b[3] = {}, i = unknown(1), j = i, k = i, l = i;
    Box c[3] = {}, d[3] = {};
    Stack stack{unknown(2), {5, 6, 7, 8}};
    a[i] = next(i), b[next(j)] += j, c[k] = Box{next(k)}, d[l++] = Box{l};
    stack.pop_and_put_back();
    show("assignments", two(a[1], a[2]), b[1], two(c[1].inside, c[2].inside),
         two(d[1].inside, d[2].inside), two(stack.slots[1], stack.slots[2]));
}

__device__ void random_numbers(Results& show) {
    curandStatePhilox4_32_10_t state, twin;
    curand_init(1, 0, 0, &state);
    twin = state;
    const float3 all =
        make_float3(curand_uniform(&state), curand_uniform(&state), curand_uniform(&state));
    const float x = curand_uniform(&twin), y = curand_uniform(&twin), z = curand_uniform(&twin);
    show("random", int(all.x == x && all.y == y && all.z == z));
}

__device__ void compute(Results& show) {
    show("calls", FROM_ONE(two(next(i), next(i))), FROM_ONE(two(i++, i++)), FROM_ONE(two(++i, ++i)),
         FROM_ONE(two(i, next(i))), FROM_ONE(two(next(i), i)),
         FROM_ONE(by_reference(i, next(i) + 1)), FROM_ONE(two(two(NEXT, NEXT), NEXT)),
         FROM_ONE(around(NEXT, 0, same, NEXT)), FROM_ONE(four({NEXT, NEXT}, {NEXT, NEXT})));
    const Pair pairs[] = {{0, 0}, {1, 0}}, *at = pairs;
    int one = unknown(1);
    Counter counter{1}, other{1}, bits{1, 1};
    int (*const chosen)(int, int) = two;
    const auto lambda = [](int a, int b) { return two(a, b); };
    show("methods", FROM_ONE(Pair(one, 0).after(++i, ++i)), FROM_ONE(pairs[one].after(NEXT, NEXT)),
         FROM_ONE(at->after(NEXT, NEXT)), FROM_ONE(pairs[one].in<10>(NEXT, NEXT)), counter.twice(),
         lambda(other(), other()), two(bits.low, ++bits.low), FROM_ONE(chosen(NEXT, bits.NONE)),
         FROM_ONE(chosen(NEXT, one ? Counter::NONE : Counter::NONE)));
    show("operators", FROM_ONE(NEXT - NEXT), FROM_ONE(i + next(i)), FROM_ONE(next(i) + i),
         FROM_ONE(NEXT * NEXT + 10 * NEXT - two(NEXT, NEXT)));
    constructors(show);
    show("templates", FROM_ONE(generic(i)), FROM_ONE(number<int, int>(NEXT, NEXT)),
         FROM_ONE(stepped(i, 1, 1, 1)), early(), FROM_ONE(number(make_int2(i++, i++).x, 2)));
    results(show);
    references(show);
    turn(show);
    objects(show);
    signs(show);
    assignments(show);
    random_numbers(show);
    int i = unknown(1);
    if (show.prints) printf("%d %d %d %d %d\n", i++, i++, next(i), i, i++);
}
