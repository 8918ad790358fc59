"""Rewrites of control flow, for any dialect whose op models have `edits`. None is proved."""
