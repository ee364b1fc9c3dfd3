// Fields to and from ArrowSchema.
#include <algorithm>

#include "interop/arrow_structs.hpp"
#include "interop/format.hpp"
#include "steppe/error.hpp"
#include "steppe/interop.hpp"

namespace steppe {
namespace interop {
namespace {

constexpr std::string_view extension_name_key = "ARROW:extension:name";
constexpr std::string_view extension_metadata_key = "ARROW:extension:metadata";

/// Removes `key` from `metadata` and returns its value, or "" if it is not there.
std::string extract(Metadata& metadata, std::string_view key) {
  auto const entry = std::ranges::find(metadata, key, &Metadata::value_type::first);
  if (entry == metadata.end()) return {};
  std::string value = std::move(entry->second);
  metadata.erase(entry);
  return value;
}

Field read_field(ArrowSchema const* schema, int depth) {
  // Type checks this too, but only after a walk that a cycle would keep from ending.
  if (depth > Type::max_depth) {
    throw TypeError("from_arrow: the type nests deeper than " + std::to_string(Type::max_depth) +
                    " levels");
  }
  if (schema == nullptr || schema->release == nullptr) {
    throw ValueError("from_arrow: a schema is missing or has been released");
  }
  if (schema->format == nullptr) throw ValueError("from_arrow: a schema has no format");
  if (schema->n_children < 0 || (schema->n_children > 0 && schema->children == nullptr)) {
    throw ValueError("from_arrow: a schema lacks its children");
  }

  TypeParameters parameters;
  TypeId id = parse_format(schema->format, parameters);
  for (ArrowSchema const* child : std::span(schema->children, schema->n_children)) {
    parameters.fields.push_back(read_field(child, depth + 1));
  }
  if (schema->dictionary != nullptr) {
    parameters.index = std::exchange(id, TypeId::dictionary);
    parameters.fields.push_back(read_field(schema->dictionary, depth + 1));
    parameters.ordered = (schema->flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
  } else if (id == TypeId::map) {
    parameters.ordered = (schema->flags & ARROW_FLAG_MAP_KEYS_SORTED) != 0;
  }

  Metadata metadata = unpack_metadata(schema->metadata);
  parameters.extension_name = extract(metadata, extension_name_key);
  if (!parameters.extension_name.empty()) {
    parameters.extension_metadata = extract(metadata, extension_metadata_key);
  }
  return {schema->name == nullptr ? "" : schema->name, Type(id, std::move(parameters)),
          (schema->flags & ARROW_FLAG_NULLABLE) != 0, std::move(metadata)};
}

std::string packed_metadata_of(Field const& field) {
  Metadata metadata = field.metadata;
  if (auto const& parameters = field.type.parameters(); !parameters.extension_name.empty()) {
    metadata.emplace_back(extension_name_key, parameters.extension_name);
    metadata.emplace_back(extension_metadata_key, parameters.extension_metadata);
  }
  return metadata.empty() ? "" : pack_metadata(metadata);
}

std::int64_t flags_of(Field const& field) {
  int const order =
      field.type.id() == TypeId::map ? ARROW_FLAG_MAP_KEYS_SORTED : ARROW_FLAG_DICTIONARY_ORDERED;
  return (field.nullable ? ARROW_FLAG_NULLABLE : 0) | (field.type.parameters().ordered ? order : 0);
}

/// What an exported ArrowSchema points to.
struct SchemaParts {
  explicit SchemaParts(Field const& field)
      : format(format_of(field.type)),
        name(field.name),
        metadata(packed_metadata_of(field)),
        children(field.type.fields().size()) {}

  std::string format;
  std::string name;
  std::string metadata;
  Children<ArrowSchema> children;
};

}  // namespace
}  // namespace interop

Field from_arrow(ArrowSchema* schema) {
  interop::Owned<ArrowSchema> const owned(schema);
  return interop::read_field(&owned, 0);
}

void to_arrow(Field const& field, ArrowSchema* schema) {
  auto parts = std::make_unique<interop::SchemaParts>(field);
  auto const fields = field.type.fields();
  for (std::size_t i = 0; i < fields.size(); ++i) to_arrow(fields[i], parts->children[i]);

  *schema = {};
  schema->format = parts->format.c_str();
  schema->name = parts->name.c_str();
  schema->metadata = parts->metadata.empty() ? nullptr : parts->metadata.data();
  schema->flags = interop::flags_of(field);
  parts->children.attach_to(*schema, field.type);
  schema->release = interop::release_parts<interop::SchemaParts>;
  schema->private_data = parts.release();
}

}  // namespace steppe
