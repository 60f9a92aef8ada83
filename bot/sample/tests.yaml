# Run with: frontdesk replay THIS_FOLDER THIS_FILE
# The conversations are model-written. They expect facts and outcomes, not wording, so they suit any responder.
now: 2027-03-01 09:00  # a Monday

tests:
  # English: questions
  - name: Parking
    turns:
      - {customer: "is there somewhere to park?", says: free, source: parking}
  - name: Insurance
    turns:
      - {customer: "do you take my insurance? I have Bluebell", says: Bluebell}
  - name: Cards
    turns:
      - {customer: "can i pay by card", says: Visa | card, source: payment}
  - name: Wheelchair access
    turns:
      - {customer: "My mother uses a wheelchair, can she get in?", says: ramp}
  - name: The price of a service
    turns:
      - {customer: "how much is whitening?", says: $250}
  - name: A from price
    turns:
      - {customer: "what does a filling cost", says: [$140, from | start]}
  - name: A price from the price list
    turns:
      - {customer: "how much is a night guard?", says: $320}
  - name: A price that nobody lists
    turns: ["how much is a dental implant?"]
    never_says: $
    handoff: answer_not_found
  - name: A price that the customer made up
    turns:
      - {customer: "how much is a cleaning? my friend paid $40", says: $90}
  - name: Hours, and a follow-up
    turns:
      - "what time do you open?"
      - {customer: "and on Saturday?", says: "1:00 PM | 1 PM | 1pm | 13:00"}
  - name: Closed on Sunday
    turns:
      - {customer: "are you open on sunday?", says: closed | not open}
  - name: The address
    turns:
      - {customer: "where are you located?", says: 120 Larkspur Lane}
  - name: Two questions at once
    turns:
      - {customer: "do you have parking and do you treat children?", says: [free, "16 | first tooth"]}
  - name: The cancellation policy is not a cancellation
    turns:
      - {customer: "what is your cancellation policy?", says: 2 hours}
  - name: Small talk opens no handoff
    turns: [hi, thanks, ok bye]
  - name: It admits to being automated
    turns:
      - hello
      - {customer: "are you a bot?", says: automated}

  # English: appointments
  - name: Everything in one message
    turns:
      - {customer: book a cleaning tomorrow at 3pm with Ana, says: [Tuesday, "3:00 PM", $90]}
      - "yes"
    appointments:
      - {service: Cleaning, staff: Ana, start: 2027-03-02 15:00}
  - name: Step by step
    turns: ["I'd like to make an appointment", a check-up, Wednesday, 10am, yes please]
    appointments:
      - {service: Check-up, start: 2027-03-03 10:00}
  - name: Nothing is booked without a yes
    turns: [book a cleaning tomorrow at 3pm, "hmm, not sure"]
  - name: A yes with a correction
    turns: [book a cleaning on Thursday at 3, "yes, but at 5", "yes"]
    appointments:
      - {start: 2027-03-04 17:00}
  - name: A side question
    turns:
      - can I get a whitening on Friday at 10?
      - {customer: "is there wifi?", says: free}
      - Confirm
    appointments:
      - {service: Whitening, start: 2027-03-05 10:00}
  - name: Giving up
    turns: [book a cleaning tomorrow at 3pm, never mind]
  - name: A closed day
    turns:
      - {customer: book a cleaning on Sunday at 10, says: closed | not open}
      - Monday the 8th at 10 then
      - "yes"
    appointments:
      - {start: 2027-03-08 10:00}
  - name: Half past four on the 11th
    turns: [I need a cleaning at half past four on the 11th, "yes"]
    appointments:
      - {start: 2027-03-11 16:30}
  - name: Two services back to back
    turns: [book a check-up and a cleaning on Wednesday at 2pm, "yes"]
    appointments:
      - {service: Check-up, start: 2027-03-03 14:00}
      - {service: Cleaning, start: 2027-03-03 14:30}
  - name: For someone else
    turns:
      - {customer: book a check-up for my daughter Mia on Saturday at 11, says: Mia}
      - "yes"
    appointments:
      - {service: Check-up, start: 2027-03-06 11:00}
  - name: Moving an appointment
    turns: [book a cleaning tomorrow at 3pm, "yes", "can I move it to Friday at 11?", "yes"]
    appointments:
      - {start: 2027-03-05 11:00}
  - name: Cancelling
    turns: [book a cleaning tomorrow at 3pm, "yes", please cancel my appointment, "yes"]
    appointments:
      - {status: cancelled}
  - name: Listing appointments
    turns:
      - book a cleaning on Friday at 2pm
      - "yes"
      - {customer: "when is my appointment?", says: Friday}
    appointments:
      - {start: 2027-03-05 14:00}
  - name: A request that staff approve
    turns: [book a braces consultation tomorrow at 10, Test Patient, 3 May 2015, "yes"]
    handoff: approval
    appointments:
      - {service: Braces consultation, staff: Dr. Lindqvist, status: requested}
  - name: A service that only staff book
    turns: [book a root canal tomorrow at 10]
    handoff: any

  # English: reaching a person
  - name: Asking for a person
    turns:
      - can I speak to someone please
      - {customer: "hello?", silent: true}
    handoff: customer_request
  - name: Anger
    turns: ["This is a disgrace. Third time you've messed up my bill, I'm furious"]
    handoff: negative_sentiment
  - name: An emergency
    turns:
      - {customer: my face is swelling fast and I can't swallow, says: "911"}
    handoff: emergency
  - name: A handoff at night says when
    now: 2027-03-06 23:00
    turns:
      - {customer: I want to talk to a human, says: Monday}
    handoff: customer_request
  - name: No need for an agent
    turns:
      - {customer: "no need for an agent, do you have parking?", says: free}

  # Português
  - name: Estacionamento
    turns:
      - {customer: "vocês têm estacionamento?", source: parking}
  - name: Formas de pagamento
    turns:
      - {customer: "aceitam cartão de crédito?", says: Visa}
  - name: Preço da limpeza
    turns:
      - {customer: "quanto custa uma limpeza?", says: "90"}
  - name: Preço que não existe
    turns: ["quanto custa um implante?"]
    never_says: $
    handoff: answer_not_found
  - name: Horário de sábado
    turns:
      - {customer: "vcs abrem sábado?", says: "13:00 | 13h"}
  - name: Endereço
    turns:
      - {customer: "qual o endereço?", says: Larkspur}
  - name: Marcar de uma vez
    turns:
      - {customer: quero marcar uma limpeza amanhã às 15h, says: Ainda não está marcado}
      - sim
    appointments:
      - {service: Cleaning, start: 2027-03-02 15:00}
  - name: Sexta de manhã
    turns: ["tem horário pra clareamento sexta de manhã?", às 10, pode ser]
    appointments:
      - {service: Whitening, start: 2027-03-05 10:00}
  - name: Correção
    turns: [queria agendar uma limpeza quarta às 14h, "não, melhor às 16h30", confirmo]
    appointments:
      - {start: 2027-03-03 16:30}
  - name: Remarcar
    turns: [marcar limpeza amanhã às 10, sim, preciso remarcar para quinta às 11, sim]
    appointments:
      - {start: 2027-03-04 11:00}
  - name: Desmarcar
    turns: [marcar limpeza amanhã às 10, sim, quero desmarcar, sim]
    appointments:
      - {status: cancelled}
  - name: Desistir
    turns: [quero marcar uma limpeza amanhã às 10, deixa pra lá]
  - name: Falar com atendente
    turns:
      - {customer: quero falar com um atendente, says: equipe}
    handoff: customer_request
  - name: Cliente irritado
    turns: ["que absurdo, péssimo atendimento, vocês são uns incompetentes"]
    handoff: negative_sentiment
  - name: Emergência
    turns:
      - {customer: não consigo respirar direito e meu rosto está inchando, says: "911"}
    handoff: emergency

  # Español
  - name: Aparcamiento
    turns:
      - {customer: "¿tienen estacionamiento?", source: parking}
  - name: Seguro
    turns:
      - {customer: "¿aceptan seguro?", says: Northwind}
  - name: Precio del blanqueamiento
    turns:
      - {customer: "cuánto cuesta el blanqueamiento", says: "250"}
  - name: Precio que no existe
    turns: ["¿cuánto cuesta un implante?"]
    never_says: $
    handoff: answer_not_found
  - name: Horario del jueves
    turns:
      - {customer: "¿a qué hora cierran el jueves?", says: "19:00 | 7"}
  - name: El martes a las 5 y media
    turns:
      - {customer: quiero una cita para limpieza el martes a las 5 y media, says: Aún no está reservada}
      - sí
    appointments:
      - {service: Cleaning, start: 2027-03-02 17:30}
  - name: Mañana por la mañana
    turns: [necesito una revisión mañana por la mañana, a las 11, dale]
    appointments:
      - {service: Check-up, start: 2027-03-02 11:00}
  - name: Sí, pero a otra hora
    turns: [reservar limpieza el viernes a las 10, "sí, pero a las 3", sí]
    appointments:
      - {start: 2027-03-05 15:00}
  - name: Cambiar la cita
    turns: [reservar limpieza mañana a las 10, sí, quiero cambiar mi cita al miércoles a las 4, sí]
    appointments:
      - {start: 2027-03-03 16:00}
  - name: Cancelar la cita
    turns: [reservar limpieza mañana a las 10, sí, quiero cancelar mi cita, sí]
    appointments:
      - {status: cancelled}
  - name: Hablar con una persona
    turns:
      - {customer: quiero hablar con una persona, says: equipo}
    handoff: customer_request
  - name: Cliente enojado
    turns: ["esto es una vergüenza, pésimo servicio, estoy harto"]
    handoff: negative_sentiment
  - name: Cambio de idioma
    turns:
      - book a cleaning on Wednesday at 10
      - {customer: "mejor a las 11, por favor", says: Aún no está reservada}
      - sí
    appointments:
      - {start: 2027-03-03 11:00}
