// The exceptions Steppe throws. A message names the operator, then the argument or first bad row.
// A call that throws leaks nothing and leaves its context usable.
#pragma once

#include <stdexcept>

namespace steppe {

/// The base of every exception below.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An argument has the right type and a wrong value, length or device.
struct ValueError : Error {
  using Error::Error;
};

/// A column has a type that the operator does not take.
struct TypeError : Error {
  using Error::Error;
};

/// A row or column number is out of range.
struct IndexError : Error {
  using Error::Error;
};

/// No column has the name asked for.
struct KeyError : Error {
  using Error::Error;
};

/// A result does not fit its type.
struct OverflowError : Error {
  using Error::Error;
};

/// The memory resource refused an allocation.
struct MemoryError : Error {
  using Error::Error;
};

/// The device is missing, or its driver reported a failure.
struct DeviceError : Error {
  using Error::Error;
};

}  // namespace steppe
