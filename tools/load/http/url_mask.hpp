// Hides what may be secret in the URLs that a script has requested, for the reports and the log. It
// does not change once the run has begun, so any thread may use it.
//
// A script may put any text of a feeder or a reply into a URL, under any name. So this hides more
// than url_without_secrets() does of a URL that the user has typed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace joist::load {

class UrlMask {
public:
    // The text is to be hidden wherever it occurs in a path.
    void add_secret(std::string_view text);

    // The URL with `...` for its password, for the value of every parameter, for each secret that
    // has been added, and for each part of the path that looks like a token. A method may precede
    // it.
    std::string hide(std::string_view url) const;

private:
    std::vector<std::string> secrets_;
};

}  // namespace joist::load
