// Keeps credentials out of reports, and away from origins that they were not meant for. Any thread
// may use these, on terms that it owns.
#pragma once

#include <string>
#include <string_view>

#include "vm/term/term.hpp"

namespace joist::load {

// Whether a header, a parameter or a key of that name is likely to hold a credential.
bool names_secret(std::string_view name);

// Whether a request's body has a field, in a form or in JSON, that is named as a password is.
bool holds_password(std::string_view body);

// The URL with `...` for its user and password, and for each parameter that names a secret.
std::string url_without_secrets(std::string_view url);

// For a message about a name and a value that could not be told apart. All after the first word,
// which is likely to be the name, becomes `...`.
std::string first_word_of(std::string_view text);

// The shape of a term, cut short past `limit` bytes. A password can be any text or long number, so
// all of those are left out, and so is whatever stands under a name for a secret.
std::string term_without_secrets(Term term, std::size_t limit);

// For a term that has been printed whole. If it names a secret, all text in it is left out.
std::string printed_without_secrets(std::string_view printed);

}  // namespace joist::load
