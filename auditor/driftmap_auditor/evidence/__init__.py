"""The signed record of what was audited and decided, its reports, and their verification."""
