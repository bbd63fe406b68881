from manyview.core.errors import UserError as UserError
