// A store on a server that can only GET and PUT whole objects. `HttpStore` and `S3Store` say where that server is.
#pragma once

#include <chrono>
#include <cukiln/store.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/remote/connection_pool.hpp"
#include "cache/remote/network_process.hpp"

namespace cukiln {

/// The bytes of the object that lists `names`, which are those of entries.
std::string write_object_index(const std::vector<std::string>& names);

/// The names in such an object; nothing if it is something else. One that is cut short gives the names before the cut.
std::optional<std::vector<std::string>> read_object_index(std::string_view bytes);

/// An entry is one object, and the names under an id are another. Each call has one deadline, however many requests it
/// makes. It deletes nothing: a damaged entry is replaced when it is compiled again.
class ObjectStore : public Store {
 public:
  std::vector<std::string> list(const std::string& id) override;
  std::optional<std::string> get(const std::string& name) override;
  void put(const std::string& name, const std::vector<std::string>& ids, const std::string& entry) override;

 protected:
  explicit ObjectStore(std::chrono::milliseconds timeout) : timeout_(timeout) {}

  /// It is asked at each call, since credentials may be renewed. A bad setting is a `std::runtime_error`.
  [[nodiscard]] virtual Endpoint endpoint() const = 0;

  /// Whether a response to a GET says that the object is not there, in a store that is.
  [[nodiscard]] virtual bool means_absent(const HttpResponse& response) const = 0;

  /// What may have caused a response that is no success, if that is known. It never quotes the server's free text.
  [[nodiscard]] virtual std::string cause_of(const HttpResponse& response) const = 0;

 private:
  class Operation;

  template <class Work>
  void operate(const Work& work);

  std::chrono::milliseconds timeout_;
  ConnectionPool<NetworkProcess> processes_;
};

}  // namespace cukiln
