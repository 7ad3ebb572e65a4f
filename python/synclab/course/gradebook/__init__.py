"""Keeps a class's marks, and writes its tables, feedback and page.

`enrolment` gives each student of an export a record, `class_grading` fills it, and `storage` keeps
it. `points` joins the records with the roster (`matching` says who is who) and with the marks
entered by hand. `outputs` writes all that follows from that, of which `import_tables` decides whose
grade a course system may be given.
"""
