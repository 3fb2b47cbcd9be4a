"""Pictures of a performance. `chart` works out the curves; `figure` and `terminal` only draw them."""
