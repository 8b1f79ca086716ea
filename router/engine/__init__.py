"""An event -> facts -> the policy -> memory -> a reply. It knows no host and no transport."""
