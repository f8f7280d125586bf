// The decisions from which a view of a file is rendered: one treatment for each declaration of its outline.
#pragma once

#include <cstdint>
#include <span>

namespace cukiln {

enum class Treatment : std::uint8_t {
  drop,
  keep,
  keep_without_body,
  /// The body of a function template gives way to one that is an error wherever it is instantiated.
  keep_with_failing_body,
  /// The declaration gives way to one that is found by the same name, and that is an error wherever it is used. So no
  /// use can fall to another declaration, or be taken for a failure of substitution.
  placeholder,
};

/// By the indices of the outline. The members of a class that is dropped go with it, whatever their own treatments.
using Treatments = std::span<const Treatment>;

}  // namespace cukiln
