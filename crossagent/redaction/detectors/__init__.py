"""Finds secrets and personal data, with one module for each kind of evidence.

A search over the whole text starts with a literal, which `re` finds many times faster than a class or an
alternation. What follows a hit is read only up to a bound, so time is linear even on one long line.
"""

from crossagent.redaction.detectors.commands import find_arguments
from crossagent.redaction.detectors.cookies import find_cookies, find_curl_cookies
from crossagent.redaction.detectors.kingfisher import find_credentials
from crossagent.redaction.detectors.kubernetes import find_kubernetes_secrets
from crossagent.redaction.detectors.kubernetes_literals import find_kubectl_literals, find_kustomize_literals
from crossagent.redaction.detectors.named import find_named_values
from crossagent.redaction.detectors.nameless import find_lone_passwords, find_random_literals
from crossagent.redaction.detectors.nearby import find_nearby_values
from crossagent.redaction.detectors.password_hashes import find_password_hashes
from crossagent.redaction.detectors.personal import find_personal_data
from crossagent.redaction.detectors.private_keys import find_private_keys
from crossagent.redaction.detectors.tables import find_table_cells
from crossagent.redaction.detectors.terraform import find_terraform_secrets
from crossagent.redaction.detectors.urls import find_in_addresses
from crossagent.redaction.detectors.vendors import find_vendors_keys

# These find a secret by a line that may stand far above it, so they are also given the whole file of a hunk.
FINDERS_BY_STRUCTURE = (
    find_kubernetes_secrets,
    find_terraform_secrets,
    find_kustomize_literals,
    find_kubectl_literals,
    find_curl_cookies,
)
# To add a format, write a detector and list it here. If two find the same value, the earlier names its kind.
FINDERS = (
    find_vendors_keys,
    find_private_keys,
    find_password_hashes,
    find_cookies,
    *FINDERS_BY_STRUCTURE,
    find_in_addresses,
    find_named_values,
    find_arguments,
    find_credentials,
    find_nearby_values,
    find_table_cells,
    find_random_literals,
    find_lone_passwords,
    find_personal_data,
)
