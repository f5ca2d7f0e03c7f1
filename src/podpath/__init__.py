"""Will these Kubernetes pods start? If not, why, and what is the smallest fix?"""
