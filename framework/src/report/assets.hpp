// The page's own files, from assets/, and the libraries that it embeds, from the system's packages.
#pragma once

namespace saltus::inline report {

extern const char* const page_style;
extern const char* const page_script;
extern const char* const stage_script;  ///< Needs three.js.
extern const char* const chart_script;
extern const char* const three_script;

}  // namespace saltus::inline report
