// Times upb and generated C++ on one file: native DESCRIPTOR_SET TYPE NAME FILE [parse]
// It prints the same lines as benches/codecs.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/json_util.h"
#include "upb/json/encode.h"
#include "upb/reflection/def.h"
#include "upb/reflection/message.h"
#include "upb/text/encode.h"
#include "upb/wire/decode.h"
#include "upb/wire/encode.h"

namespace proto = google::protobuf;
using Clock = std::chrono::steady_clock;

static std::vector<std::string_view> records;
static const char* workload;
// Both runtimes start each record's arena in this block, so neither waits for malloc or for page faults.
static std::vector<char> block(128 << 20), output(128 << 20);

static void Require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "%s failed\n", what);
  std::exit(1);
}

static std::string ReadFile(const char* path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

template <typename Work>
static void Time(const char* job, const char* who, Work work) {
  double bytes = 0, best = 1e9;
  for (auto record : records) bytes += record.size();
  auto start = Clock::now();
  for (int passes = 0; passes < 3 || Clock::now() - start < std::chrono::milliseconds(500); passes++) {
    auto pass = Clock::now();
    for (size_t i = 0; i < records.size(); i++) Require(work(i), job);
    best = std::min(best, std::chrono::duration<double>(Clock::now() - pass).count());
  }
  std::printf("%s\t%s\t%s\t%.1f\n", job, who, workload, bytes / 1e6 / best);
}

static bool RenameFirstNode(upb_Message* message, const upb_MessageDef* def, upb_Arena* arena) {
  for (const char* name : {"meta_graphs", "graph_def", "node"}) {
    const upb_FieldDef* field = upb_MessageDef_FindFieldByName(def, name);
    upb_MutableMessageValue value = upb_Message_Mutable(message, field, arena);
    message = upb_FieldDef_IsRepeated(field) ? upb_Array_GetMutable(value.array, 0) : value.msg;
    def = upb_FieldDef_MessageSubDef(field);
  }
  upb_MessageValue name;
  name.str_val = upb_StringView_FromString("renamed");
  return upb_Message_SetFieldByDef(message, upb_MessageDef_FindFieldByName(def, "name"), name, arena);
}

static void TimeUpb(const char* set_path, const char* type, bool parse_only) {
  proto::FileDescriptorSet set;
  Require(set.ParseFromString(ReadFile(set_path)), "reading the descriptors");
  upb_DefPool* pool = upb_DefPool_New();
  upb_Arena* kept = upb_Arena_New();
  for (const auto& file : set.file()) {
    std::string bytes = file.SerializeAsString();
    upb_Status status;
    upb_Status_Clear(&status);
    auto* proto = google_protobuf_FileDescriptorProto_parse(bytes.data(), bytes.size(), kept);
    Require(upb_DefPool_AddFile(pool, proto, &status), file.name().c_str());
  }
  const upb_MessageDef* def = upb_DefPool_FindMessageByName(pool, type);
  const upb_MiniTable* table = upb_MessageDef_MiniTable(def);
  auto decode = [&](size_t i, upb_Arena* arena) {
    upb_Message* message = upb_Message_New(table, arena);
    auto status = upb_Decode(records[i].data(), records[i].size(), message, table, nullptr,
                             kUpb_DecodeOption_AliasString, arena);
    Require(status == kUpb_DecodeStatus_Ok, "upb_Decode");
    return message;
  };
  auto time_in_arena = [&](const char* job, auto work) {
    Time(job, "upb", [&](size_t i) {
      upb_Arena* arena = upb_Arena_Init(block.data(), block.size(), &upb_alloc_global);
      bool worked = work(i, arena);
      upb_Arena_Free(arena);
      return worked;
    });
  };
  time_in_arena("parse", [&](size_t i, upb_Arena* arena) { return decode(i, arena) != nullptr; });
  if (parse_only) return;
  time_in_arena("to_text", [&](size_t i, upb_Arena* arena) {
    return upb_TextEncode(decode(i, arena), def, pool, 0, output.data(), output.size()) < output.size();
  });
  time_in_arena("to_json", [&](size_t i, upb_Arena* arena) {
    return upb_JsonEncode(decode(i, arena), def, pool, 0, output.data(), output.size(), nullptr) < output.size();
  });
  auto encode = [&](upb_Message* message, upb_Arena* arena) {
    char* bytes;
    size_t size;
    return upb_Encode(message, table, kUpb_EncodeOption_Deterministic, arena, &bytes, &size) == kUpb_EncodeStatus_Ok;
  };
  std::vector<upb_Message*> messages;
  for (size_t i = 0; i < records.size(); i++) messages.push_back(decode(i, kept));
  time_in_arena("encode", [&](size_t i, upb_Arena* arena) { return encode(messages[i], arena); });
  if (std::string_view(type) != "tensorflow.SavedModel") return;
  time_in_arena("one_edit", [&](size_t i, upb_Arena* arena) {
    upb_Message* model = decode(i, arena);
    return RenameFirstNode(model, def, arena) && encode(model, arena);
  });
}

static void TimeGenerated(const char* type) {
  const auto* descriptor = proto::DescriptorPool::generated_pool()->FindMessageTypeByName(type);
  const proto::Message* prototype = proto::MessageFactory::generated_factory()->GetPrototype(descriptor);
  proto::Arena arena(block.data(), block.size()), kept;
  auto fresh = [&] {
    arena.Reset();
    return prototype->New(&arena);
  };
  auto parsed = [&](size_t i, proto::Message* message) {
    Require(message->ParseFromString(records[i]), "ParseFromString");
    return message;
  };
  std::string out;
  Time("parse", "C++", [&](size_t i) { return parsed(i, fresh()) != nullptr; });
  Time("to_text", "C++", [&](size_t i) { return proto::TextFormat::PrintToString(*parsed(i, fresh()), &out); });
  Time("to_json", "C++", [&](size_t i) {
    out.clear();
    return proto::util::MessageToJsonString(*parsed(i, fresh()), &out).ok();
  });
  std::vector<proto::Message*> messages;
  std::vector<std::string> texts(records.size());
  for (size_t i = 0; i < records.size(); i++) {
    messages.push_back(parsed(i, prototype->New(&kept)));
    Require(proto::TextFormat::PrintToString(*messages[i], &texts[i]), "PrintToString");
  }
  Time("encode", "C++", [&](size_t i) { return messages[i]->SerializeToString(&out); });
  Time("from_text", "C++", [&](size_t i) {
    proto::Message* message = fresh();
    return proto::TextFormat::ParseFromString(texts[i], message) && message->SerializeToString(&out);
  });
}

int main(int argc, char** argv) {
  Require(argc >= 5, "counting the arguments");
  workload = argv[3];
  std::string file = ReadFile(argv[4]);
  std::string_view path = argv[4], rest = file;
  if (path.substr(path.size() - 3) == ".pb") {
    records.push_back(rest);
  } else {
    for (uint64_t length; !rest.empty(); rest.remove_prefix(length + 16)) {
      std::memcpy(&length, rest.data(), 8);
      records.push_back(rest.substr(12, length));
    }
  }
  TimeUpb(argv[1], argv[2], argc > 5);
  if (argc == 5) TimeGenerated(argv[2]);
}
