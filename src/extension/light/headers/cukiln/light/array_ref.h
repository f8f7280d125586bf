// Views of arrays, and the forms in which operators take integers.
#pragma once

namespace c10 {

template <class T>
class ArrayRef {
 public:
  using value_type = T;
  using size_type = size_t;
  using iterator = const T*;
  using const_iterator = const T*;
  using reverse_iterator = std::reverse_iterator<iterator>;

  constexpr ArrayRef() = default;
  constexpr ArrayRef(const T& item) : items_(&item), count_(1) {}
  constexpr ArrayRef(const T* items, size_t count) : items_(items), count_(count) {}
  constexpr ArrayRef(const T* first, const T* last) : items_(first), count_(last - first) {}
  template <class Allocator>
  ArrayRef(const std::vector<T, Allocator>& items) : ArrayRef(items.data(), items.size()) {}
  template <size_t kCount>
  constexpr ArrayRef(const std::array<T, kCount>& items) : ArrayRef(items.data(), kCount) {}
  template <size_t kCount>
  constexpr ArrayRef(const T (&items)[kCount]) : ArrayRef(items, kCount) {}
  constexpr ArrayRef(const std::initializer_list<T>& items) : ArrayRef(items.begin(), items.size()) {}

  constexpr iterator begin() const { return items_; }
  constexpr iterator end() const { return items_ + count_; }
  constexpr iterator cbegin() const { return begin(); }
  constexpr iterator cend() const { return end(); }
  constexpr reverse_iterator rbegin() const { return reverse_iterator(end()); }
  constexpr reverse_iterator rend() const { return reverse_iterator(begin()); }
  constexpr const T* data() const { return items_; }
  constexpr size_t size() const { return count_; }
  constexpr bool empty() const { return count_ == 0; }

  constexpr const T& operator[](size_t index) const { return items_[index]; }
  const T& at(size_t index) const {
    TORCH_CHECK(index < count_, "ArrayRef: invalid index Index = ", index, "; Length = ", count_)
    return items_[index];
  }
  const T& front() const { return at(0); }
  const T& back() const { return at(count_ - 1); }

  ArrayRef slice(size_t start, size_t count) const {
    TORCH_CHECK(start + count <= count_, "ArrayRef: invalid slice, N = ", start, "; M = ", count, "; size = ", count_)
    return {items_ + start, count};
  }
  ArrayRef slice(size_t start) const { return slice(start, count_ - std::min(start, count_)); }

  bool equals(ArrayRef other) const { return std::equal(begin(), end(), other.begin(), other.end()); }
  std::vector<T> vec() const { return std::vector<T>(begin(), end()); }

 private:
  const T* items_ = nullptr;
  size_t count_ = 0;
};

#define __CUKILN_COMPARES(Left, Right)                    \
  template <class T>                                      \
  bool operator==(const Left& left, const Right& right) { \
    return ArrayRef<T>(left).equals(right);               \
  }                                                       \
  template <class T>                                      \
  bool operator!=(const Left& left, const Right& right) { \
    return !(left == right);                              \
  }
__CUKILN_COMPARES(ArrayRef<T>, ArrayRef<T>)
__CUKILN_COMPARES(std::vector<T>, ArrayRef<T>)
__CUKILN_COMPARES(ArrayRef<T>, std::vector<T>)

template <class T>
std::ostream& operator<<(std::ostream& stream, ArrayRef<T> items) {
  ::cukiln::light::print(stream, '[');
  for (const T& item : items) {
    if (&item != items.begin()) ::cukiln::light::print(stream, std::string_view(", "));
    ::cukiln::light::Piece(item).print_to(stream);
  }
  ::cukiln::light::print(stream, ']');
  return stream;
}

/// It takes all that an `ArrayRef` does, where a `std::optional` of one would need two conversions.
template <class T>
class OptionalArrayRef {
 public:
  constexpr OptionalArrayRef() = default;
  constexpr OptionalArrayRef(std::nullopt_t) {}
  constexpr OptionalArrayRef(const std::optional<ArrayRef<T>>& items) : items_(items) {}
  constexpr OptionalArrayRef(const T& item) : items_(ArrayRef<T>(item)) {}
  constexpr OptionalArrayRef(const std::initializer_list<T>& items) : items_(ArrayRef<T>(items)) {}
  template <class Items, class = std::enable_if_t<std::is_convertible_v<const Items&, ArrayRef<T>> &&
                                                  !std::is_convertible_v<const Items&, T>>>
  constexpr OptionalArrayRef(const Items& items) : items_(ArrayRef<T>(items)) {}

  constexpr bool has_value() const { return items_.has_value(); }
  constexpr explicit operator bool() const { return has_value(); }
  constexpr const ArrayRef<T>& value() const { return items_.value(); }
  constexpr const ArrayRef<T>& operator*() const { return *items_; }
  constexpr const ArrayRef<T>* operator->() const { return &*items_; }

 private:
  std::optional<ArrayRef<T>> items_;
};

using IntArrayRef = ArrayRef<int64_t>;
using IntList = IntArrayRef;
using OptionalIntArrayRef = OptionalArrayRef<int64_t>;

/// A list of sizes that can grow.
class DimVector : public std::vector<int64_t> {
 public:
  using std::vector<int64_t>::vector;
  explicit DimVector(IntArrayRef items) : vector(items.begin(), items.end()) {}

  void append(std::initializer_list<int64_t> items) { insert(end(), items); }
  template <class Iterator, class = decltype(*std::declval<Iterator>())>
  void append(Iterator first, Iterator last) {
    insert(end(), first, last);
  }
};

/// An integer as an operator takes one that could be symbolic. torch keeps the numbers below -2^62 for addresses, and
/// passes this class by reference, since it has a destructor.
class SymInt {
 public:
  SymInt(int64_t value);
  SymInt(const SymInt&) = default;
  SymInt& operator=(const SymInt&) = default;
  ~SymInt() {}

 private:
  int64_t value_;
};

/// A list of tensors as a few operators take it.
template <class T>
class IListRef {
 public:
  IListRef(const std::initializer_list<T>& items) : items_(items) {}
  template <class Items, class = std::enable_if_t<std::is_constructible_v<ArrayRef<T>, const Items&>>>
  IListRef(const Items& items) : items_(items) {}

 private:
  ArrayRef<T> items_;
  /// It says that this is an array, and not one of torch's boxed lists.
  int form_ = 0;
};

}  // namespace c10
