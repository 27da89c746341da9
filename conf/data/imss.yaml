# A template for those who hold the IMSS Siglo XXI cohort (doi:10.2147/DMSO.S517905).
# UNTESTED on the real file, which has no public release that we could find. The column names are
# guesses from the paper's abbreviations: change them to match yours, and give data.path.
name: imss
path: null
source: IMSS Centro Médico Nacional Siglo XXI, Mexico City
target: Status
sex: Sex
# Add the other candidates. Leave out identifiers, and all that is known only after diagnosis,
# such as treatment and age at diagnosis.
predictors: [Sex, Age, Edu, BMI, DBP, GLU, HDLc, CREA, UREA]
