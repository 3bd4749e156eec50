"""What people read: the queries behind the dashboard, the report and the bundle."""
