// clang-format off
#include <bits/stdc++.h>
#include "probes.h"
using namespace std;
using std::cout, std::endl, std::setw, std::to_string, std::make_shared, std::ostream_iterator, std::stable_sort;

struct Config {
  static constexpr int tile = 32;
  string name = "a";
  vector<int> sizes{1, 2};
  vector<float> weights = vector<float>(4, 1.f);
  map<string, int> ranks = {{"a", 1}};
  shared_ptr<int> shared = nullptr;
  unique_ptr<float[]> owned;
  function<int(int)> callback = [](int n) { return n; };
  atomic<int> calls{0};
  mt19937 engine{42};
  chrono::steady_clock::time_point start = chrono::steady_clock::now();
  int last;
  vector<int>::size_type count(const string& prefix = "", ostream& log = cout) const { return sizes.size(); }
};
struct Failure : runtime_error {
  using runtime_error::runtime_error;
  const char* what() const noexcept override { return "failure"; }
  int code;
};
ostream& operator<<(ostream& out, const Config& config) { return out << config.name << endl; }
template <> struct std::hash<Padded> { size_t operator()(const Padded& p) const { return hash<int>()(p.i); } };

#define SIZE(...) CONSTANT(sizeof(__VA_ARGS__) * 100 + alignof(__VA_ARGS__))

extern "C" __global__ void k(double* o, const float* x) {
  CONSTANT(Config::tile)
  SIZE(string)
  SIZE(wstring)
  SIZE(vector<int>)
  SIZE(vector<bool>)
  SIZE(deque<char>)
  SIZE(list<int>)
  SIZE(forward_list<int>)
  SIZE(map<int, string>)
  SIZE(multimap<int, int>)
  SIZE(set<long>)
  SIZE(unordered_map<int, float>)
  SIZE(unordered_map<string, vector<int>>)
  SIZE(unordered_set<int>)
  SIZE(queue<int>)
  SIZE(stack<int>)
  SIZE(priority_queue<int>)
  SIZE(function<void(int)>)
  SIZE(unique_ptr<int>)
  SIZE(unique_ptr<int[]>)
  SIZE(unique_ptr<int, void (*)(void*)>)
  SIZE(shared_ptr<int>)
  SIZE(weak_ptr<int>)
  SIZE(mutex)
  SIZE(recursive_mutex)
  SIZE(shared_mutex)
  SIZE(once_flag)
  SIZE(condition_variable)
  SIZE(thread)
  SIZE(future<int>)
  SIZE(promise<int>)
  SIZE(atomic<int>)
  SIZE(atomic<bool>)
  SIZE(atomic<Padded>)
  SIZE(atomic<float3>)
  SIZE(std::any)
  SIZE(valarray<float>)
  SIZE(regex)
  SIZE(filesystem::path)
  SIZE(ostream)
  SIZE(istream)
  SIZE(iostream)
  SIZE(ofstream)
  SIZE(ifstream)
  SIZE(fstream)
  SIZE(ostringstream)
  SIZE(istringstream)
  SIZE(stringstream)
  SIZE(ios)
  SIZE(exception)
  SIZE(bad_alloc)
  SIZE(runtime_error)
  SIZE(invalid_argument)
  SIZE(system_error)
  SIZE(error_code)
  SIZE(exception_ptr)
  SIZE(type_index)
  SIZE(mt19937)
  SIZE(mt19937_64)
  SIZE(default_random_engine)
  SIZE(random_device)
  SIZE(uniform_int_distribution<>)
  SIZE(uniform_real_distribution<float>)
  SIZE(normal_distribution<float>)
  SIZE(normal_distribution<>)
  SIZE(allocator<int>)
  SIZE(optional<string>)
  SIZE(tuple<string, int>)
  SIZE(Config)
  SIZE(Failure)
}
