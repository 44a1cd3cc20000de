"""The page that `symmle serve` shows: a thin shell over the API and its templates."""
