#include "engine/contact_finder.hpp"

#include "engine/soft_contacts.hpp"

namespace saltus::inline engine {

const std::vector<std::uint32_t>& ContactFinder::features_of(const Candidate& pair, double margin, double share) {
  Shapes<double>& shapes = island_.shapes();
  features_.clear();
  find_features(shapes.placed(pair.a).shape, shapes.placed(pair.b).shape, shapes.planar(),
                std::min(margin + share * shapes.size(pair.a, pair.b), pair.reach), features_);
  return features_;
}

void ContactFinder::add_turning(const ContactId& point, std::vector<ContactId>& out) const {
  const Material<double> material = island_.assembly().material_between(point.first, point.second);
  if (material.resists_rolling) out.push_back({point.first, point.second, point.feature, ContactId::Part::rolling});
  if (material.resists_spinning && !island_.shapes().planar())
    out.push_back({point.first, point.second, point.feature, ContactId::Part::spinning});
}

void ContactFinder::find_hard(double margin, double share, std::vector<ContactId>& out) {
  out.clear();
  for (const Candidate& pair : island_.candidates) {
    if (soft_law({pair.a, pair.b}) != nullptr) continue;
    for (const std::uint32_t feature : features_of(pair, margin, share)) {
      out.push_back({pair.a, pair.b, feature});
      add_turning({pair.a, pair.b, feature}, out);
    }
  }
  for (const SoftContact& contact : island_.soft().active()) {
    if (contact.id.second != ContactId::no_shape) add_turning(contact.id, out);
  }
  for (const std::uint32_t row : island_.rows) {
    const ContactId id{row, ContactId::no_shape};
    const Limit& limit = island_.geometry().limit(row);
    if (!limit.is_one_sided || (limit.gap < margin + share * limit.size && soft_law(id) == nullptr)) out.push_back(id);
  }
  if (!std::ranges::is_sorted(out)) std::ranges::sort(out);
}

void ContactFinder::find_soft(double share, std::vector<ContactId>& out) {
  out.clear();
  for (const Candidate& pair : island_.candidates) {
    const ForceLaw<double>* law = soft_law({pair.a, pair.b});
    if (law == nullptr) continue;
    for (const std::uint32_t feature : features_of(pair, law->reach(), share)) out.push_back({pair.a, pair.b, feature});
  }
  for (const std::uint32_t row : island_.rows) {
    const ForceLaw<double>* law = soft_law({row, ContactId::no_shape});
    if (law == nullptr) continue;
    const Limit& limit = island_.geometry().limit(row);
    if (limit.is_one_sided && limit.gap < law->reach() + share * limit.size) out.push_back({row, ContactId::no_shape});
  }
  std::ranges::sort(out);
}

}  // namespace saltus::inline engine
