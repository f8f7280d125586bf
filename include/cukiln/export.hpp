#pragma once

/// Marks a name that the shared library exports.
#define CUKILN_API __attribute__((visibility("default")))
