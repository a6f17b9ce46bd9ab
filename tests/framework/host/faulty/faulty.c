// A library that the host must refuse. It has only the start of a descriptor: the ABI version and the fingerprint.
#define EXPORTED __attribute__((visibility("default")))

#if defined(other_version)
EXPORTED _Alignas(8) const unsigned saltus_plugin[] = {9999};
#elif defined(other_alignment)
EXPORTED _Alignas(8) const unsigned saltus_plugin[] = {3, 32, 24, 304, 32, 64};
#elif defined(missing_symbol)
void from_a_later_saltus(void);
EXPORTED void saltus_plugin(void) { from_a_later_saltus(); }
#else
EXPORTED const unsigned something_else = 1;
#endif
