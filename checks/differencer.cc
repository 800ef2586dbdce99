// The verdicts of C++'s MessageDifferencer, for test_diff.py.
//
// Usage: differencer DESCRIPTOR_SET TYPE [--subset] [--rtol R] [--atol A] [--as-set ..FIELD] [--key ..FIELD=KEY]
// Each two lines of standard input are a pair of messages in text format. It prints 1 if they match, else 0.

#include <fstream>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/message_differencer.h>

namespace proto = google::protobuf;

int main(int argc, char** argv) {
  proto::FileDescriptorSet set;
  std::ifstream file(argv[1], std::ios::binary);
  if (!set.ParseFromIstream(&file)) return 2;
  proto::DescriptorPool pool;
  for (const auto& source : set.file()) pool.BuildFile(source);
  const proto::Descriptor* type = pool.FindMessageTypeByName(argv[2]);

  proto::util::MessageDifferencer differencer;
  std::map<const proto::FieldDescriptor*, std::vector<const proto::FieldDescriptor*>> keys;
  double fraction = 0;
  double margin = 0;
  for (int at = 3; at < argc; ++at) {
    const std::string flag = argv[at];
    if (flag == "--subset") {
      differencer.set_scope(proto::util::MessageDifferencer::PARTIAL);
      continue;
    }
    const std::string value = argv[++at];
    if (flag == "--rtol") {
      fraction = std::stod(value);
    } else if (flag == "--atol") {
      margin = std::stod(value);
    } else if (flag == "--as-set") {
      differencer.TreatAsSet(type->FindFieldByName(value.substr(2)));
    } else {
      const size_t sign = value.find('=');
      keys[type->FindFieldByName(value.substr(2, sign - 2))].push_back(type->FindFieldByName(value.substr(sign + 1)));
    }
  }
  for (const auto& [list, parts] : keys) differencer.TreatAsMapWithMultipleFieldsAsKey(list, parts);
  proto::util::DefaultFieldComparator comparator;
  comparator.set_float_comparison(proto::util::DefaultFieldComparator::APPROXIMATE);
  comparator.SetDefaultFractionAndMargin(fraction, margin);
  differencer.set_field_comparator(&comparator);

  proto::DynamicMessageFactory factory;
  std::unique_ptr<proto::Message> first(factory.GetPrototype(type)->New());
  std::unique_ptr<proto::Message> second(first->New());
  for (std::string one, other; std::getline(std::cin, one) && std::getline(std::cin, other);) {
    if (!proto::TextFormat::ParseFromString(one, first.get())) return 2;
    if (!proto::TextFormat::ParseFromString(other, second.get())) return 2;
    std::cout << differencer.Compare(*first, *second) << "\n";
  }
}
