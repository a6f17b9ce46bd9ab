// A scene as text: TOML to a tree of nodes and back. It knows the shape of the file, and no key's meaning.
#pragma once

#include <filesystem>
#include <saltus/plugin/node.hpp>
#include <string_view>

namespace saltus::inline formats {

/// The root table. Each node's `path` is as users write it: `[body.ball] mass` is `ball.mass`.
/// The five named groups (body, plane, model, pair, loss) stay tables of tables.
SALTUS_API Node read_document(const std::filesystem::path& file);
SALTUS_API Node parse_document(std::string_view toml);

/// A value as typed after `--set PATH=`: TOML, or else a bare string. File names are relative to the working
/// directory, or failing that to `scene_folder`.
SALTUS_API Node parse_value(std::string_view text, const std::filesystem::path& scene_folder);

/// Puts a value at `NAME.KEY...`, where NAME is a reserved table or a name in one of the groups, or at
/// `GROUP.NAME.KEY...`, which may create the name. Tables on the way are created, and a number indexes a list of
/// tables. Sets the `path` of the value and its children. Throws InputError, with a suggestion, for an unknown NAME.
SALTUS_API void put(Node& root, std::string_view path, Node value);

/// The file that a text would name, whether or not it exists. `\` stands for `/`, unless a file has that very name.
std::filesystem::path file_named(const Node& text);

/// In quotes, with escapes.
std::string toml_string(std::string_view text);

/// Writes the document by rename, so that it reads back the same from there. Numbers round-trip, big arrays go to
/// `.npy` files beside it, and names of other files are rewritten to be found from its folder.
SALTUS_API void write_document(const Node& root, const std::filesystem::path& file);

}  // namespace saltus::inline formats
