// A few requests run side by side on libcurl's multi interface, since an entry with a hundred kernels is filed under a
// hundred ids, and each request to object storage takes tens of milliseconds.
#include "cache/remote/program/http_client.hpp"

#include <strings.h>

#include <algorithm>
#include <list>
#include <string_view>

#include "cache/remote/program/curl_handle.hpp"

namespace cukiln {
namespace {

constexpr std::size_t kMostConnections = 8;
constexpr std::chrono::milliseconds kReportInterval{10};

// Before a large upload, libcurl asks whether the server would take it, which some servers never answer.
constexpr long kMillisecondsForConsent = 200;

// Older releases leave out of the signature the headers that S3 wants in it.
constexpr unsigned kFirstCurlForS3 = 0x075800;

// The tag of a line such as `ETag: "abc"`. A weak one, `W/"abc"`, would never satisfy `If-Match`.
std::string_view strong_etag_in(std::string_view line) {
  constexpr std::string_view kName = "etag:";
  if (line.size() < kName.size() || ::strncasecmp(line.data(), kName.data(), kName.size()) != 0) return {};
  const std::size_t start = line.find_first_not_of(" \t", kName.size());
  if (start == std::string_view::npos || line[start] != '"') return {};
  const std::string_view tag = line.substr(start, line.find_last_of('"') + 1 - start);
  return std::ranges::all_of(tag, [](char letter) { return letter > ' '; }) ? tag : std::string_view();
}

// One request, from its construction until its destruction.
class Transfer {
 public:
  Transfer(CURLM* multi, const Endpoint& endpoint, const HttpRequest& request, HttpResponse& response,
           NetworkReport& progress)
      : multi_(multi),
        request_(request),
        response_(response),
        progress_(progress),
        curl_(endpoint.url + request.object, endpoint.authorities) {
    curl_.set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    curl_.set(CURLOPT_USERAGENT, "cukiln");
    set_callbacks();
    log_in(endpoint.credentials);
    if (request.method == "PUT") set_body();
    if (!request.condition.empty()) add_header(request.condition);
    curl_.set(CURLOPT_HTTPHEADER, headers_.get());
    if (::curl_multi_add_handle(multi_, curl_.get()) != CURLM_OK) throw std::runtime_error("libcurl cannot start");
  }
  ~Transfer() { ::curl_multi_remove_handle(multi_, curl_.get()); }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  [[nodiscard]] CURL* handle() const { return curl_.get(); }

  void finish(CURLcode result) {
    if (result == CURLE_FILESIZE_EXCEEDED || result == CURLE_WRITE_ERROR)
      throw std::runtime_error("its reply is over the limit of " + std::to_string(request_.most_bytes >> 20) + " MiB");
    curl_.check(result);
    long status = 0;
    ::curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
    response_.status = static_cast<std::uint32_t>(status);
    ++progress_.answers;
  }

 private:
  void add_header(const std::string& line) { headers_.reset(::curl_slist_append(headers_.release(), line.c_str())); }

  void set_callbacks() {
    curl_.set(CURLOPT_HEADERFUNCTION, take_header);
    curl_.set(CURLOPT_HEADERDATA, this);
    curl_.set(CURLOPT_WRITEFUNCTION, take_body);
    curl_.set(CURLOPT_WRITEDATA, this);
    curl_.set(CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(request_.most_bytes));
    curl_.set(CURLOPT_XFERINFOFUNCTION, count_bytes);
    curl_.set(CURLOPT_XFERINFODATA, this);
    curl_.set(CURLOPT_NOPROGRESS, 0L);
  }

  // libcurl can send a body that is in memory a second time, as it must when the server has closed an idle connection.
  void set_body() {
    curl_.set(CURLOPT_CUSTOMREQUEST, "PUT");
    curl_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    curl_.set(CURLOPT_POSTFIELDS, request_.body.data());
    curl_.set(CURLOPT_EXPECT_100_TIMEOUT_MS, kMillisecondsForConsent);
    add_header("Content-Type: application/octet-stream");
  }

  void log_in(const Credentials& credentials) {
    if (credentials.user.empty()) {
      if (!credentials.password.empty()) add_header("Authorization: Bearer " + credentials.password);
      return;
    }
    curl_.set(CURLOPT_USERNAME, credentials.user.c_str());
    curl_.set(CURLOPT_PASSWORD, credentials.password.c_str());
    if (!credentials.s3_region.empty()) sign_for_s3(credentials);
  }

  void sign_for_s3(const Credentials& credentials) {
    const curl_version_info_data* curl = ::curl_version_info(CURLVERSION_NOW);
    if (curl->version_num < kFirstCurlForS3)
      throw std::runtime_error(std::string("signing for S3 needs libcurl 7.88 or later, and this is ") + curl->version);
    curl_.set(CURLOPT_AWS_SIGV4, ("aws:amz:" + credentials.s3_region + ":s3").c_str());
    // S3 requires this header, which libcurl 7.88 does not add. An entry has a checksum of its own.
    add_header("x-amz-content-sha256: UNSIGNED-PAYLOAD");
    if (!credentials.s3_session_token.empty()) add_header("x-amz-security-token: " + credentials.s3_session_token);
  }

  static std::size_t take_header(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    const std::string_view tag = strong_etag_in({bytes, size});
    if (!tag.empty()) static_cast<Transfer*>(self)->response_.etag = tag;
    return size;
  }

  // Taking fewer bytes than were offered ends the transfer with `CURLE_WRITE_ERROR`.
  static std::size_t take_body(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    if (transfer.response_.body.size() + size > transfer.request_.most_bytes) return 0;
    transfer.response_.body.append(bytes, size);
    return size;
  }

  // No byte counts twice, even if the body is sent again.
  static int count_bytes(void* self, curl_off_t /*to_receive*/, curl_off_t received, curl_off_t /*to_send*/,
                         curl_off_t sent) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    const curl_off_t moved = std::max(transfer.counted_, received + sent);
    transfer.progress_.bytes += static_cast<std::uint64_t>(moved - transfer.counted_);
    transfer.counted_ = moved;
    return 0;
  }

  CURLM* multi_;
  const HttpRequest& request_;
  HttpResponse& response_;
  NetworkReport& progress_;
  curl_off_t counted_ = 0;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, ::curl_slist_free_all};
  CurlHandle curl_;
};

// Moves what bytes can be moved now, and removes the transfers that are complete. Returns whether there were any.
bool advance(CURLM* multi, std::list<Transfer>& transfers) {
  int count = 0;
  if (const CURLMcode result = ::curl_multi_perform(multi, &count); result != CURLM_OK)
    throw std::runtime_error(::curl_multi_strerror(result));
  const std::size_t before = transfers.size();
  while (const CURLMsg* done = ::curl_multi_info_read(multi, &count)) {
    const auto transfer = std::ranges::find(transfers, done->easy_handle, &Transfer::handle);
    transfer->finish(done->data.result);
    transfers.erase(transfer);
  }
  return transfers.size() < before;
}

}  // namespace

NetworkReport HttpClient::run(const HttpJob& job, const std::function<void(const NetworkReport&)>& send_progress) {
  // By default, libcurl closes connections as the number of transfers falls.
  ::curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, static_cast<long>(kMostConnections));
  std::vector<HttpResponse> responses(job.requests.size());
  NetworkReport progress;
  auto last_report = std::chrono::steady_clock::now();
  std::list<Transfer> transfers;
  for (std::size_t next = 0; next < job.requests.size() || !transfers.empty();) {
    for (; next < job.requests.size() && transfers.size() < kMostConnections; ++next)
      transfers.emplace_back(multi_.get(), job.endpoint, job.requests[next], responses[next], progress);
    if (!advance(multi_.get(), transfers))
      ::curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(kReportInterval.count()), nullptr);
    if (const auto now = std::chrono::steady_clock::now(); now - last_report >= kReportInterval) {
      send_progress(progress);
      progress = {};
      last_report = now;
    }
  }
  progress.is_final = true;
  progress.responses = std::move(responses);
  return progress;
}

}  // namespace cukiln
